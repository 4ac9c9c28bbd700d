// Memory for tables that are read at random, such as a vector for each item.
#pragma once

#include <glib.h>

// Room for count · size bytes, from the start of a cache line. Free it with g_aligned_free.
void *pages_alloc(size_t count, size_t size);
void *pages_alloc0(size_t count, size_t size);
