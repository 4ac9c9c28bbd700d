// Lists of ids, one for each row, packed end to end: the pattern of a sparse matrix.
#pragma once

#include "core/base/types.h"

typedef struct {
    uint32_t count;
    uint32_t *start; // [count + 1]; row r is ids[start[r]] up to ids[start[r + 1]]
    Id *ids;
} Rows;

static inline const Id *rows_at(const Rows *rows, Id row) {
    return rows->ids + rows->start[row];
}

static inline uint32_t rows_length(const Rows *rows, Id row) {
    return rows->start[row + 1] - rows->start[row];
}

static inline uint32_t rows_total(const Rows *rows) {
    return rows->start[rows->count];
}

// For rows in ascending order.
static inline bool rows_holds(const Rows *rows, Id row, Id id) {
    const Id *first = rows_at(rows, row);
    uint32_t length = rows_length(rows, row);
    for (; length > 1; length -= length / 2)
        first += first[length / 2] <= id ? length / 2 : 0;
    return length && *first == id;
}

// For each of `columns` ids, the rows that hold it, in ascending order.
Rows rows_transpose(const Rows *rows, uint32_t columns);
void rows_clear(Rows *rows);
