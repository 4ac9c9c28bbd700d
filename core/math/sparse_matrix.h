// A sparse matrix with its values, and a way to build one a row at a time on every core.
#pragma once

#include "core/base/pool.h"
#include "core/data/rows.h"
#include "core/math/tally.h"

#include <stdatomic.h>

typedef struct {
    Rows rows;
    float *values; // beside rows.ids
} SparseMatrix;

// With room for `capacity` entries, and every start at zero.
SparseMatrix sparse_matrix_new(uint32_t rows, size_t capacity);
void sparse_matrix_clear(SparseMatrix *matrix);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SparseMatrix, sparse_matrix_clear)

// Each row of the result is in ascending order.
SparseMatrix sparse_matrix_transpose(const SparseMatrix *matrix, uint32_t columns);

// product [rows][width] = matrix · dense [columns][width]
void sparse_matrix_multiply(const SparseMatrix *matrix, const float *dense, size_t width,
                            float *product, Pool *pool);

static inline float *sparse_matrix_values(const SparseMatrix *matrix, Id row) {
    return matrix->values + matrix->rows.start[row];
}

// Starts to bring the beginning of a row into the cache.
static inline void sparse_matrix_prefetch(const SparseMatrix *matrix, Id row) {
    enum { PER_LINE = 16, LINES = 4 };
    for (size_t i = 0; i < MIN(rows_length(&matrix->rows, row), PER_LINE * LINES); i += PER_LINE) {
        __builtin_prefetch(rows_at(&matrix->rows, row) + i);
        __builtin_prefetch(sparse_matrix_values(matrix, row) + i);
    }
}

static inline void tally_add_row(Tally *tally, size_t channel, const SparseMatrix *matrix, Id row,
                                 float factor) {
    tally_add(tally, channel, rows_at(&matrix->rows, row), sparse_matrix_values(matrix, row),
              rows_length(&matrix->rows, row), factor);
}

// A square matrix with an empty diagonal, whose rows keep their strongest entries only.
typedef struct {
    uint32_t size;
    // Adds a row's terms to channel 0, and returns how many entries it keeps. Runs on any thread.
    size_t (*fill)(const void *context, Id row, Tally *tally);
    const void *context;
    size_t usual_terms;           // in one row
    const float *column_scales;   // multiply the sums; may be NULL
    const atomic_bool *cancelled; // once it is set, rows are left empty
} SparseRecipe;

SparseMatrix sparse_matrix_build(const SparseRecipe *recipe, Pool *pool);
