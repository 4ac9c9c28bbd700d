#include "core/data/rows.h"

#include <glib.h>

Rows rows_transpose(const Rows *rows, uint32_t columns) {
    // Counts go two places up, so that filling moves each start into its place.
    uint32_t *start = g_new0(uint32_t, (size_t)columns + 2);
    for (uint32_t at = 0; at < rows_total(rows); at++)
        start[rows->ids[at] + 2]++;
    for (uint32_t column = 0; column < columns; column++)
        start[column + 2] += start[column + 1];

    Id *ids = g_new(Id, (size_t)rows_total(rows) + 1);
    for (Id row = 0; row < rows->count; row++)
        for (uint32_t at = rows->start[row]; at < rows->start[row + 1]; at++)
            ids[start[rows->ids[at] + 1]++] = row;
    return (Rows){columns, start, ids};
}

void rows_clear(Rows *rows) {
    g_free(rows->start);
    g_free(rows->ids);
    *rows = (Rows){0};
}
