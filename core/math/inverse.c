// The sweep operator, a block of columns at a time. It takes as much arithmetic as inverting a
// Cholesky factor, and nearly all of it is matrix products that need not wait for one another.
//
// Sweeping block k makes A_kk into -A_kk⁻¹, A_ik into A_ik·A_kk⁻¹, and takes A_ik·A_kk⁻¹·A_kj off
// every other A_ij. Sweeping every block leaves -A⁻¹.
#include "core/math/inverse.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

enum { BLOCK = 192 };

typedef struct {
    float *matrix;
    int size, blocks;
    int first, width; // the columns being swept
    float *pivot;     // [width][width]: A_kk⁻¹
    float *column;    // [size][width]: A_ik
    float *scaled;    // [size][width]: A_ik·A_kk⁻¹
} Sweep;

static float *cell(const Sweep *sweep, int row, int column) {
    return sweep->matrix + (size_t)row * sweep->size + column;
}

static float *lower_cell(const Sweep *sweep, int row, int column) {
    return cell(sweep, MAX(row, column), MIN(row, column));
}

static int block_height(const Sweep *sweep, int top) {
    return MIN(BLOCK, sweep->size - top);
}

static bool invert_pivot(Sweep *sweep) {
    int width = sweep->width;
    for (int row = 0; row < width; row++)
        memcpy(sweep->pivot + (size_t)row * width, cell(sweep, sweep->first + row, sweep->first),
               width * sizeof(float));
    // Our lower triangle is the upper one in LAPACK's order.
    if (LAPACKE_spotrf_work(LAPACK_COL_MAJOR, 'U', width, sweep->pivot, width) != 0 ||
        LAPACKE_spotri_work(LAPACK_COL_MAJOR, 'U', width, sweep->pivot, width) != 0)
        return false;
    for (int row = 0; row < width; row++)
        for (int i = 0; i <= row; i++)
            *cell(sweep, sweep->first + row, sweep->first + i) = -sweep->pivot[row * width + i];
    return true;
}

static void sweep_column(void *context, size_t block, G_GNUC_UNUSED Arena *scratch) {
    const Sweep *sweep = context;
    int top = (int)block * BLOCK, height = block_height(sweep, top), width = sweep->width;
    float *column = sweep->column + (size_t)top * width;
    float *scaled = sweep->scaled + (size_t)top * width;
    if (top == sweep->first) {
        // Zeros, so that the products of sweep_rest leave the swept columns alone.
        memset(column, 0, (size_t)height * width * sizeof(float));
        return;
    }
    for (int row = 0; row < height; row++)
        for (int i = 0; i < width; i++)
            column[row * width + i] = *lower_cell(sweep, top + row, sweep->first + i);
    cblas_ssymm(CblasRowMajor, CblasRight, CblasLower, height, width, 1, sweep->pivot, width,
                column, width, 0, scaled, width);
    for (int row = 0; row < height; row++)
        for (int i = 0; i < width; i++)
            *lower_cell(sweep, top + row, sweep->first + i) = scaled[row * width + i];
}

static void sweep_rest(void *context, size_t index, G_GNUC_UNUSED Arena *scratch) {
    const Sweep *sweep = context;
    int top = (sweep->blocks - 1 - (int)index) * BLOCK; // the longest rows first
    int height = block_height(sweep, top), width = sweep->width;
    if (top != sweep->first)
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, height, top + height, width, -1,
                    sweep->scaled + (size_t)top * width, width, sweep->column, width, 1,
                    cell(sweep, top, 0), sweep->size);
}

static void negate_and_mirror(void *context, size_t block, G_GNUC_UNUSED Arena *scratch) {
    enum { TILE = 16 };
    const Sweep *sweep = context;
    int top = (int)block * BLOCK, bottom = top + block_height(sweep, top);
    for (int left = 0; left < bottom; left += TILE)
        for (int row = top; row < bottom; row++)
            for (int i = left; i < MIN(left + TILE, row + 1); i++)
                *cell(sweep, i, row) = *cell(sweep, row, i) = -*cell(sweep, row, i);
}

bool invert_symmetric(float *matrix, size_t size, Pool *pool, const atomic_bool *cancelled) {
    g_auto(Arena) arena = {0};
    Sweep sweep = {.matrix = matrix,
                   .size = (int)size,
                   .blocks = (int)((size + BLOCK - 1) / BLOCK),
                   .pivot = arena_new(&arena, float, (size_t)BLOCK *BLOCK),
                   .column = arena_new(&arena, float, size *BLOCK),
                   .scaled = arena_new(&arena, float, size *BLOCK)};
    for (; sweep.first < sweep.size; sweep.first += BLOCK) {
        sweep.width = block_height(&sweep, sweep.first);
        if (*cancelled || !invert_pivot(&sweep))
            return false;
        pool_run(pool, sweep.blocks, sweep_column, &sweep);
        pool_run(pool, sweep.blocks, sweep_rest, &sweep);
    }
    pool_run(pool, sweep.blocks, negate_and_mirror, &sweep);
    return true;
}
