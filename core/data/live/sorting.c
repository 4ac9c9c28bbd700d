#include "core/data/live/sorting.h"

#include <stdlib.h>
#include <string.h>

int id_compare(const void *a, const void *b) {
    Id left = *(const Id *)a, right = *(const Id *)b;
    return (left > right) - (left < right);
}

size_t sort_unique(void *values, size_t count, size_t size, GCompareFunc compare) {
    if (count > 1)
        qsort(values, count, size, compare);
    char *bytes = values;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!kept || compare(bytes + (kept - 1) * size, bytes + i * size) != 0)
            memmove(bytes + kept++ * size, bytes + i * size, size);
    return kept;
}
