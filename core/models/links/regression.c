// Items are ranked from the most observed down, and scaled so that ZᵀZ plus the penalties has a
// unit diagonal. Its inverse P is exactly a sum with one term for each item k:
//
//     P = Σ l_k·l_kᵀ,    l_k = (e_k - w_k) / √(the residual of w_k)
//
// where w_k regresses item k on those ranked before it. The terms of the head add up to the
// inverse of the head's own block, which is computed densely. In the tail, w_k is restricted to
// the items that correlate most with k (Vecchia's approximation).
#include "core/models/links/regression.h"

#include <lapacke.h>
#include <math.h>

#include "core/math/inverse.h"
#include "core/math/vector.h"

// The whole tail has a budget of terms to add up. An item's regressors cost the square of their
// number.
static const double MOST_TERMS = 6e8, TERMS_PER_SECOND = 5e6;
static const size_t MOST_REGRESSORS = 48;

// A tail item looks for regressors among the first items of each observer, so that hubs are cheap.
// The reach is shorter where the whole tail would exceed the budget.
static const double SHORTEST_REACH = 100, LONGEST_REACH = 1000;

enum { RUNS = 64, LOOK_AHEAD = 3 };

typedef struct {
    const Regression *regression;
    const atomic_bool *cancelled;
    uint32_t size, head;
    double terms;
    size_t regressors, reach;
    Id *items;     // by rank
    Id *ranks;     // by item
    float *scales; // by rank

    SparseMatrix observers;  // by rank, scaled
    SparseMatrix observed;   // its transpose, so each row is in order of rank
    float *block;            // [head][head]: correlations, and later their inverse
    SparseMatrix correlated; // by rank: a tail item's regressors, with their correlations
    SparseMatrix factors;    // by rank: l_k without its own entry; in ranks, and later in items
    float *pivots;           // by rank: that own entry
    SparseMatrix holders;    // by rank: the transpose of `factors`
} Solver;

static void solver_clear(Solver *solver) {
    g_free(solver->items);
    g_free(solver->ranks);
    g_free(solver->scales);
    g_free(solver->block);
    g_free(solver->pivots);
    sparse_matrix_clear(&solver->observers);
    sparse_matrix_clear(&solver->observed);
    sparse_matrix_clear(&solver->correlated);
    sparse_matrix_clear(&solver->factors);
    sparse_matrix_clear(&solver->holders);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Solver, solver_clear)

static size_t regressors_for(uint32_t tail, double terms) {
    return MIN(MOST_REGRESSORS, (size_t)sqrt(terms / (tail + 1.0)) + 1);
}

static void rank_and_scale(Solver *solver) {
    const SparseMatrix *given = solver->regression->observed;
    solver->scales = g_new(float, solver->size + 1UL);
    for (Id item = 0; item < solver->size; item++)
        solver->scales[item] = (float)rows_length(&given->rows, item);
    solver->items = order_descending(solver->scales, solver->size);
    solver->ranks = g_new(Id, solver->size + 1UL);

    SparseMatrix *ranked = &solver->observers;
    *ranked = sparse_matrix_new(solver->size, rows_total(&given->rows));
    for (Id rank = 0; rank < solver->size; rank++) {
        Id item = solver->items[rank];
        uint32_t length = rows_length(&given->rows, item), at = ranked->rows.start[rank];
        const float *values = sparse_matrix_values(given, item);
        float scale =
            1 / sqrtf(vector_dot(values, values, length) + solver->regression->penalties[item]);
        solver->ranks[item] = rank;
        solver->scales[rank] = scale;
        ranked->rows.start[rank + 1] = at + length;
        memcpy(ranked->rows.ids + at, rows_at(&given->rows, item), length * sizeof(Id));
        for (uint32_t i = 0; i < length; i++)
            ranked->values[at + i] = scale * values[i];
    }
    solver->observed = sparse_matrix_transpose(ranked, solver->regression->n_observers);
}

// Adds an item's correlations with those ranked before it, among the first `reach` of each
// observer.
static void correlate(const Solver *solver, Id rank, size_t reach, Tally *tally) {
    const Rows *rows = &solver->observers.rows;
    for (uint32_t at = rows->start[rank]; at < rows->start[rank + 1]; at++) {
        Id observer = rows->ids[at];
        if (at + LOOK_AHEAD < rows_total(rows))
            sparse_matrix_prefetch(&solver->observed, rows->ids[at + LOOK_AHEAD]);
        const Id *ranks = rows_at(&solver->observed.rows, observer);
        size_t before = 0, span = MIN(reach, rows_length(&solver->observed.rows, observer));
        for (; span > 1; span -= span / 2)
            before += ranks[before + span / 2] <= rank ? span / 2 : 0;
        tally_add(tally, 0, ranks, sparse_matrix_values(&solver->observed, observer), before,
                  solver->observers.values[at]);
    }
}

static void correlate_head(void *context, size_t rank, G_GNUC_UNUSED Arena *scratch) {
    const Solver *solver = context;
    if (*solver->cancelled)
        return;
    Tally row = {.sums = solver->block + rank * solver->head};
    correlate(solver, (Id)rank, SIZE_MAX, &row);
    row.sums[rank] = 1;
}

static size_t correlate_tail(const void *context, Id rank, Tally *tally) {
    const Solver *solver = context;
    if (rank >= solver->head)
        correlate(solver, rank, solver->reach, tally);
    return solver->regressors;
}

// The lower triangle of the correlations among an item's regressors. Those that `correlated` has
// dropped are weak, and read as zero. `places` is all zero before and after.
static void gather_correlations(const Solver *solver, const Id *regressors, size_t count,
                                uint8_t *places, float *matrix) {
    memset(matrix, 0, (count * count + 1) * sizeof(float));
    for (size_t i = 0; i < count; i++) {
        places[regressors[i]] = (uint8_t)(i + 1);
        sparse_matrix_prefetch(&solver->correlated, regressors[i]);
    }
    for (size_t i = 0; i < count; i++) {
        Id rank = regressors[i];
        const Id *others = rows_at(&solver->correlated.rows, rank);
        const float *values = sparse_matrix_values(&solver->correlated, rank);
        for (uint32_t j = 0; j < rows_length(&solver->correlated.rows, rank); j++) {
            size_t place = places[others[j]];
            size_t cell = MAX(i, place - 1) * count + MIN(i, place - 1);
            matrix[place ? cell : count * count] = values[j];
        }
        for (size_t j = 0; rank < solver->head && j < i; j++)
            if (regressors[j] < solver->head)
                matrix[i * count + j] =
                    solver->block[(size_t)MAX(rank, regressors[j]) * solver->head +
                                  MIN(rank, regressors[j])];
    }
    for (size_t i = 0; i < count; i++)
        places[regressors[i]] = 0;
}

// With correlations missing, a regression may explain more than the penalty allows, or have no
// solution. It is then repeated with a heavier diagonal.
static void regress(const Solver *solver, Id rank, uint8_t *places, float *matrix) {
    int count = (int)rows_length(&solver->correlated.rows, rank);
    const float *correlations = sparse_matrix_values(&solver->correlated, rank);
    float *weights = sparse_matrix_values(&solver->factors, rank);
    float scale = solver->scales[rank], residual = 1;
    float least = solver->regression->penalties[solver->items[rank]] * scale * scale;
    for (int attempt = 0; count && attempt < 12; attempt++) {
        gather_correlations(solver, rows_at(&solver->correlated.rows, rank), count, places, matrix);
        for (int i = 0; i < count; i++)
            matrix[i * count + i] = (float)(1 << attempt);
        memcpy(weights, correlations, count * sizeof(float));
        if (LAPACKE_sposv_work(LAPACK_COL_MAJOR, 'U', count, 1, matrix, count, weights, count))
            continue;
        residual = 1 - vector_dot(weights, correlations, count);
        if (residual >= 0.9F * least)
            break;
    }
    solver->pivots[rank] = 1 / sqrtf(MAX(residual, least));
    vector_scale(weights, -solver->pivots[rank], count);
}

static void regress_run(void *context, size_t run, Arena *scratch) {
    const Solver *solver = context;
    uint8_t *places = arena_new0(scratch, uint8_t, solver->size);
    float *matrix = arena_new(scratch, float, solver->regressors * solver->regressors + 1);
    size_t tail = solver->size - solver->head;
    for (size_t i = tail * run / RUNS; i < tail * (run + 1) / RUNS && !*solver->cancelled; i++)
        regress(solver, (Id)(solver->head + i), places, matrix);
}

static void factor_tail(Solver *solver, Pool *pool) {
    size_t observations = rows_total(&solver->observers.rows);
    double in_tail = (double)(observations - solver->observers.rows.start[solver->head]);
    solver->reach = (size_t)CLAMP(solver->terms / (in_tail + 1), SHORTEST_REACH, LONGEST_REACH);
    size_t per_item = observations / solver->size;
    size_t per_observer = observations / solver->regression->n_observers;
    SparseRecipe recipe = {.size = solver->size,
                           .fill = correlate_tail,
                           .context = solver,
                           .usual_terms = per_item * per_observer,
                           .cancelled = solver->cancelled};
    solver->correlated = sparse_matrix_build(&recipe, pool);
    sparse_matrix_clear(&solver->observers);
    sparse_matrix_clear(&solver->observed);

    uint32_t total = rows_total(&solver->correlated.rows);
    solver->pivots = g_new0(float, solver->size);
    solver->factors = (SparseMatrix){solver->correlated.rows, g_new0(float, total + 1UL)};
    pool_run(pool, RUNS, regress_run, solver);
    solver->correlated.rows = (Rows){0};
    sparse_matrix_clear(&solver->correlated);

    solver->holders = sparse_matrix_transpose(&solver->factors, solver->size);
    for (uint32_t at = 0; at < total; at++)
        solver->factors.rows.ids[at] = solver->items[solver->factors.rows.ids[at]];
}

// A row of -P, with the item's scale undone.
static size_t add_inverse_row(const void *context, Id item, Tally *tally) {
    const Solver *solver = context;
    Id rank = solver->ranks[item];
    float factor = -solver->scales[rank];
    if (rank < solver->head)
        tally_add(tally, 0, solver->items, solver->block + (size_t)rank * solver->head,
                  solver->head, factor);
    tally_add_row(tally, 0, &solver->factors, rank, factor * solver->pivots[rank]);
    const Rows *holders = &solver->holders.rows;
    for (uint32_t at = holders->start[rank]; at < holders->start[rank + 1]; at++) {
        Id holder = holders->ids[at];
        if (at + LOOK_AHEAD < rows_total(holders))
            sparse_matrix_prefetch(&solver->factors, holders->ids[at + LOOK_AHEAD]);
        float entry = factor * solver->holders.values[at];
        tally_add_row(tally, 0, &solver->factors, holder, entry);
        tally_add(tally, 0, &solver->items[holder], &solver->pivots[holder], 1, entry);
    }
    return link_quota_of(&solver->regression->quota, item);
}

static SparseMatrix assemble(const Solver *solver, Pool *pool) {
    g_autofree float *column_scales = g_new(float, solver->size);
    for (Id rank = 0; rank < solver->size; rank++) {
        const float *entries = sparse_matrix_values(&solver->holders, rank);
        float diagonal = vector_dot(entries, entries, rows_length(&solver->holders.rows, rank));
        diagonal += rank < solver->head ? solver->block[(size_t)rank * solver->head + rank]
                                        : solver->pivots[rank] * solver->pivots[rank];
        column_scales[solver->items[rank]] = 1 / (diagonal * solver->scales[rank]);
    }
    size_t head_terms = (size_t)solver->head * solver->head;
    size_t tail_terms = rows_total(&solver->factors.rows) * solver->regressors / 2;
    SparseRecipe recipe = {.size = solver->size,
                           .fill = add_inverse_row,
                           .context = solver,
                           .usual_terms = (head_terms + tail_terms) / solver->size,
                           .column_scales = column_scales,
                           .cancelled = solver->cancelled};
    return sparse_matrix_build(&recipe, pool);
}

bool regression_links(const Regression *regression, Pool *pool, const Watch *watch,
                      SparseMatrix *links, Error *error) {
    uint32_t size = regression->observed->rows.count, head = MIN(regression->dense_items, size);
    double terms = fmin(MOST_TERMS, TERMS_PER_SECOND * regression->seconds);
    g_auto(Solver) solver = {.regression = regression,
                             .cancelled = &watch->cancelled,
                             .size = size,
                             .head = head,
                             .terms = terms,
                             .regressors = regressors_for(size - head, terms),
                             .block = g_new0(float, (size_t)head *head + 1)};
    rank_and_scale(&solver);
    pool_run(pool, head, correlate_head, &solver);
    factor_tail(&solver, pool);
    if (!invert_symmetric(solver.block, head, pool, solver.cancelled))
        return watch_continue(watch, error) &&
               error_set(error, ERROR_FAILED,
                         "training diverged: the items' Gram matrix cannot be inverted; raise "
                         "`regularisation`");
    *links = assemble(&solver, pool);
    if (watch_continue(watch, error))
        return true;
    sparse_matrix_clear(links);
    return false;
}

size_t regression_bytes(uint32_t n_items, size_t n_observations, uint32_t dense_items) {
    size_t head = MIN(dense_items, n_items), entry = sizeof(Id) + sizeof(float);
    size_t tail_entries =
        MIN((n_items - head) * regressors_for(n_items - head, MOST_TERMS), 16 * n_observations);
    return head * head * sizeof(float) + 2 * entry * (n_observations + tail_entries);
}
