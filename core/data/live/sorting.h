// Sets as sorted arrays.
#pragma once

#include <glib.h>

#include "core/base/types.h"

// Sorts, drops repeats and returns the new count.
size_t sort_unique(void *values, size_t count, size_t size, GCompareFunc compare);
int id_compare(const void *a, const void *b);
