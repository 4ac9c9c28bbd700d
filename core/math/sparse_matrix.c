#include "core/math/sparse_matrix.h"

#include <string.h>

#include "core/math/vector.h"

// Rows are dealt out in this many runs, whatever the number of threads.
enum { RUNS = 64 };

static Id run_start(uint32_t rows, size_t run) {
    return (Id)(rows * run / RUNS);
}

SparseMatrix sparse_matrix_new(uint32_t rows, size_t capacity) {
    return (SparseMatrix){{rows, g_new0(uint32_t, (size_t)rows + 1), g_new(Id, capacity + 1)},
                          g_new(float, capacity + 1)};
}

void sparse_matrix_clear(SparseMatrix *matrix) {
    rows_clear(&matrix->rows);
    g_clear_pointer(&matrix->values, g_free);
}

SparseMatrix sparse_matrix_transpose(const SparseMatrix *matrix, uint32_t columns) {
    uint32_t total = rows_total(&matrix->rows);
    SparseMatrix turned = {rows_transpose(&matrix->rows, columns), g_new(float, total + 1UL)};
    g_autofree uint32_t *next = g_memdup2(turned.rows.start, (columns + 1UL) * sizeof *next);
    for (uint32_t at = 0; at < total; at++)
        turned.values[next[matrix->rows.ids[at]]++] = matrix->values[at];
    return turned;
}

typedef struct {
    const SparseMatrix *matrix;
    const float *dense;
    size_t width;
    float *product;
} Multiplication;

VECTORISED static void multiply_run(void *context, size_t run, G_GNUC_UNUSED Arena *scratch) {
    const Multiplication *work = context;
    const Rows *rows = &work->matrix->rows;
    size_t width = work->width;
    for (Id row = run_start(rows->count, run); row < run_start(rows->count, run + 1); row++) {
        float *sum = memset(work->product + row * width, 0, width * sizeof(float));
        vector_add_rows(sum, work->dense, rows_at(rows, row),
                        sparse_matrix_values(work->matrix, row), rows_length(rows, row), width);
    }
}

void sparse_matrix_multiply(const SparseMatrix *matrix, const float *dense, size_t width,
                            float *product, Pool *pool) {
    pool_run(pool, RUNS, multiply_run, &(Multiplication){matrix, dense, width, product});
}

typedef struct {
    const SparseRecipe *recipe;
    uint32_t *lengths;
    GArray *ids[RUNS], *values[RUNS];
} Building;

static void build_run(void *context, size_t run, Arena *scratch) {
    Building *building = context;
    const SparseRecipe *recipe = building->recipe;
    uint32_t size = recipe->size;
    building->ids[run] = g_array_new(false, false, sizeof(Id));
    building->values[run] = g_array_new(false, false, sizeof(float));
    Tally tally = tally_new(size, 1, recipe->usual_terms, size, scratch);
    ArenaMark mark = arena_mark(scratch);

    for (Id row = run_start(size, run); row < run_start(size, run + 1); row++) {
        if (*recipe->cancelled)
            return;
        size_t most = recipe->fill(recipe->context, row, &tally);
        tally.sums[tally_slot(&tally, row)] = 0;
        if (recipe->column_scales)
            tally_scale(&tally, recipe->column_scales);
        Strongest kept = strongest_of(tally.sums, tally.count, most, scratch);
        for (size_t i = 0; i < kept.count; i++)
            kept.places[i] = tally_id(&tally, kept.places[i]);
        building->lengths[row] = (uint32_t)kept.count;
        g_array_append_vals(building->ids[run], kept.places, (guint)kept.count);
        g_array_append_vals(building->values[run], kept.values, (guint)kept.count);
        arena_rewind(scratch, mark);
        tally_reset(&tally);
    }
}

SparseMatrix sparse_matrix_build(const SparseRecipe *recipe, Pool *pool) {
    g_autofree uint32_t *lengths = g_new0(uint32_t, recipe->size + 1UL);
    Building building = {.recipe = recipe, .lengths = lengths};
    pool_run(pool, RUNS, build_run, &building);

    size_t total = 0;
    for (size_t run = 0; run < RUNS; run++)
        total += building.ids[run]->len;
    SparseMatrix matrix = sparse_matrix_new(recipe->size, total);
    for (Id row = 0; row < recipe->size; row++)
        matrix.rows.start[row + 1] = matrix.rows.start[row] + lengths[row];
    for (size_t run = 0; run < RUNS; run++) {
        g_autoptr(GArray) ids = building.ids[run];
        g_autoptr(GArray) values = building.values[run];
        if (!ids->len)
            continue;
        uint32_t at = matrix.rows.start[run_start(recipe->size, run)];
        memcpy(matrix.rows.ids + at, ids->data, ids->len * sizeof(Id));
        memcpy(matrix.values + at, values->data, values->len * sizeof(float));
    }
    return matrix;
}
