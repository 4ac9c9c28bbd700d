// Memory for tables that are read at random, such as a vector for each item.
#pragma once

#include <stddef.h>

// Zeroed room for count · size bytes, from the start of a cache line. Of a large table, only the
// pages that are written become resident.
void *pages_new(size_t count, size_t size);
void pages_free(void *table);
