// A low-rank filter of the likes: the leading right singular vectors of D_users^-½·X·D_items^-½,
// found by subspace iteration. It sees broad tastes, which item-to-item tables are too local for.
#include "core/models/blend/spectrum.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

#include "core/base/rng.h"
#include "core/math/vector.h"

static const size_t MOST_COMPONENTS = 64;
static const size_t MOST_VALUES = 24000000; // of all the vectors together
static const size_t ITERATIONS = 5;
static const float EXTRA_FANS = 5; // keeps items with a fan or two from taking components
enum { SPARE_COMPONENTS = 8 };

// Beside data->likes.ids.
static float *normalised_likes(const Dataset *data, const float *item_scales) {
    float *values = g_new(float, rows_total(&data->likes) + 1UL);
    for (Id user = 0; user < data->n_users; user++) {
        float scale = 1 / sqrtf((float)rows_length(&data->likes, user));
        for (uint32_t at = data->likes.start[user]; at < data->likes.start[user + 1]; at++)
            values[at] = scale * item_scales[data->likes.ids[at]];
    }
    return values;
}

// Writes an orthonormal basis of the columns of `spanning`, the longest direction first. Directions
// that rounding alone made become zero.
static void orthonormalise(const float *spanning, int rows, int width, float *basis) {
    g_autofree float *gram = g_new0(float, (size_t)width *width);
    g_autofree float *turn = g_new(float, (size_t)width *width);
    g_autofree float *squares = g_new0(float, width);
    cblas_ssyrk(CblasColMajor, CblasUpper, CblasNoTrans, width, rows, 1, spanning, width, 0, gram,
                width);
    LAPACKE_ssyev(LAPACK_COL_MAJOR, 'V', 'U', width, gram, width, squares);
    for (int direction = 0; direction < width; direction++) {
        int from = width - 1 - direction;
        float scale = squares[from] > 1e-5F * squares[width - 1] ? 1 / sqrtf(squares[from]) : 0;
        for (int i = 0; i < width; i++)
            turn[direction * width + i] = scale * gram[from * width + i];
    }
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, rows, width, width, 1, spanning, width,
                turn, width, 0, basis, width);
}

static bool iterate(const Material *material, const float *item_scales, size_t width, float *basis,
                    Error *error) {
    const Dataset *data = material->data;
    g_autofree float *values = normalised_likes(data, item_scales);
    SparseMatrix likes = {data->likes, values};
    g_auto(SparseMatrix) fans = sparse_matrix_transpose(&likes, data->n_items);
    g_autofree float *users = g_new(float, data->n_users *width);
    g_autofree float *items = g_new(float, data->n_items *width);

    Rng rng = rng_new((uint64_t)options_get(material->lesson->options, "seed"), 0);
    for (size_t i = 0; i < data->n_items * width; i++)
        basis[i] = rng_uniform(&rng) - 0.5F;
    for (size_t round = 0; round < ITERATIONS; round++) {
        if (!watch_continue(material->lesson->watch, error))
            return false;
        sparse_matrix_multiply(&likes, basis, width, users, material->lesson->pool);
        sparse_matrix_multiply(&fans, users, width, items, material->lesson->pool);
        orthonormalise(items, (int)data->n_items, (int)width, basis);
    }
    return true;
}

static bool fit(const Material *material, Arrays *arrays, Error *error) {
    const Dataset *data = material->data;
    size_t size = MIN(MOST_VALUES / data->n_items, MIN(data->n_items, data->n_users) / 4);
    size = CLAMP(size / LANES * LANES, LANES, MOST_COMPONENTS);
    size_t width = size + SPARE_COMPONENTS;
    g_autofree float *scales = g_new(float, data->n_items);
    for (Id item = 0; item < data->n_items; item++)
        scales[item] = 1 / sqrtf((float)rows_length(&data->fans, item) + EXTRA_FANS);
    g_autofree float *basis = g_new(float, data->n_items *width);
    if (!iterate(material, scales, width, basis, error))
        return false;

    float *vectors =
        arrays_add(arrays, SPECTRUM_MEMBER.name, ARRAY_FLOAT, data->n_items, size, NULL)->values;
    for (Id item = 0; item < data->n_items; item++)
        vector_add(vectors + item * size, scales[item], basis + item * width, size);
    float *gains =
        arrays_add(arrays, "spectrum_gains", ARRAY_FLOAT, data->n_items, 1, NULL)->values;
    for (Id item = 0; item < data->n_items; item++)
        gains[item] = 1 / (scales[item] * scales[item]);
    return true;
}

Spectrum spectrum_open(Shelf *shelf, uint32_t n_items) {
    const float *vectors = shelf_floats(shelf, SPECTRUM_MEMBER.name, n_items, ANY_SIZE);
    return (Spectrum){vectors ? shelf_peek(shelf, SPECTRUM_MEMBER.name)->columns : 0, vectors,
                      shelf_floats(shelf, "spectrum_gains", n_items, 1)};
}

VECTORISED float *spectrum_taste(const Spectrum *spectrum, size_t size, const Likes *likes,
                                 Reading reading, Arena *arena) {
    WeightedLikes read = likes_read(likes, reading, arena);
    float *taste = arena_new0(arena, float, size);
    for (size_t i = 0; i < read.count; i++)
        vector_add(taste, read.weights[i], spectrum->vectors + read.items[i] * spectrum->size,
                   size);
    return taste;
}

typedef struct {
    Spectrum spectrum;
    float *inverse_lengths; // [n_items]
} Filter;

typedef struct {
    const Filter *filter;
    const float *taste;
} Query;

static const void *open_filter(const Setting *setting, Shelf *shelf, Arena *arena) {
    Filter filter = {spectrum_open(shelf, setting->n_items),
                     arena_new(arena, float, setting->n_items)};
    size_t size = filter.spectrum.size;
    for (Id item = 0; !shelf->failed && item < setting->n_items; item++)
        filter.inverse_lengths[item] =
            vector_inverse_length(filter.spectrum.vectors + item * size, size);
    return arena_copy(arena, &filter, 1, sizeof filter);
}

static const void *prepare(const void *state, const Taste *taste, Arena *arena) {
    const Filter *filter = state;
    const Spectrum *spectrum = &filter->spectrum;
    Query query = {.filter = filter};
    query.taste =
        spectrum_taste(spectrum, spectrum->size, &taste->likes, (Reading)WHOLE_HISTORY, arena);
    return arena_copy(arena, &query, 1, sizeof query);
}

// The filtered score from the first quarter of the components, from the first half and from all,
// so that the network shapes the filter. Then the cosine, which ignores popularity.
VECTORISED static void describe(const void *pointer, const Id *items, size_t count, float *signals,
                                G_GNUC_UNUSED Arena *arena) {
    const Query *query = pointer;
    const Filter *filter = query->filter;
    size_t size = filter->spectrum.size, quarter = size / 4, half = size / 2;
    float unit = vector_inverse_length(query->taste, size);
    for (size_t i = 0; i < count; i++) {
        const float *vector = filter->spectrum.vectors + items[i] * size;
        float gain = filter->spectrum.gains[items[i]];
        float dot = vector_dot(query->taste, vector, quarter);
        signals[i] = gain * dot;
        dot += vector_dot(query->taste + quarter, vector + quarter, half - quarter);
        signals[count + i] = gain * dot;
        dot += vector_dot(query->taste + half, vector + half, size - half);
        signals[2 * count + i] = gain * dot;
        signals[3 * count + i] = dot * unit * filter->inverse_lengths[items[i]];
    }
    squash(signals, 3 * count, 100);
}

const Member SPECTRUM_MEMBER = {
    .name = "spectrum",
    .essential = true,
    .needs_likes = true,
    .fit = fit,
    .n_signals = 4,
    .trust = {0, 0, 0.2F, 0},
    .prepare = prepare,
    .describe = describe,
    .open = open_filter,
};
