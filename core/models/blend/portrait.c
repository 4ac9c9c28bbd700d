// What an item's facts alone lead one to expect of it: how popular it is, and with whom. Each
// entity takes on the mean popularity and spectrum of its items, and each item those of its
// entities. An item's own likes are left out, so every item is portrayed as a new one would be.
#include <math.h>

#include "core/math/vector.h"
#include "core/models/blend/spectrum.h"

static const size_t PORTRAIT_COMPONENTS = 32;

// An entity counts as having this many more items, which are average in every way.
static const float AVERAGE_ITEMS = 10;

// A portrait is these, and then the expected spectrum. The first three are expected popularities.
enum { FANS, LOG_FANS, BEST_LOG_FANS, DEGREE, SHARED_FACTS, TRAITS };

// What is known of a liked item is these, and then its spectrum. All but the first are centred.
enum { KNOWN_ONE, KNOWN_FANS, KNOWN_LOG_FANS, KNOWN };

static size_t components_of(const Spectrum *spectrum) {
    return MIN(PORTRAIT_COMPONENTS, spectrum->size);
}

// [n_items][width], and zero for an item without likes.
static float *known_traits(const Dataset *data, const Spectrum *spectrum, size_t width) {
    float *known = g_new0(float, (data->n_items * width));
    g_autofree double *totals = g_new0(double, width);
    for (Id item = 0; item < data->n_items; item++) {
        float fans = (float)rows_length(&data->fans, item), *row = known + item * width;
        if (fans == 0)
            continue;
        row[KNOWN_ONE] = 1;
        row[KNOWN_FANS] = fans * (float)data->n_items / (float)rows_total(&data->likes);
        row[KNOWN_LOG_FANS] = log1pf(fans);
        vector_add(row + KNOWN, spectrum->gains[item], spectrum->vectors + item * spectrum->size,
                   width - KNOWN);
        for (size_t i = 0; i < width; i++)
            totals[i] += row[i];
    }
    for (float *row = known; row < known + data->n_items * width; row += width)
        for (size_t i = KNOWN_FANS; row[KNOWN_ONE] != 0 && i < width; i++)
            row[i] -= (float)(totals[i] / totals[KNOWN_ONE]);
    return known;
}

VECTORISED static void portray(const Material *material, Id item, const float *own,
                               const float *sums, size_t width, float *portrait) {
    const SparseMatrix *facts = material->facts;
    for (uint32_t at = facts->rows.start[item]; at < facts->rows.start[item + 1]; at++) {
        const float *sum = sums + facts->rows.ids[at] * width;
        float share = 1 / (sum[KNOWN_ONE] - own[KNOWN_ONE] + AVERAGE_ITEMS);
        float log_fans = share * (sum[KNOWN_LOG_FANS] - own[KNOWN_LOG_FANS]);
        portrait[FANS] += share * (sum[KNOWN_FANS] - own[KNOWN_FANS]);
        portrait[LOG_FANS] += facts->values[at] * log_fans;
        portrait[BEST_LOG_FANS] = MAX(portrait[BEST_LOG_FANS], log_fans);
        for (size_t i = KNOWN; i < width; i++)
            portrait[TRAITS + i - KNOWN] += share * (sum[i] - own[i]);
    }
    squash(portrait + FANS, 1, 1);
    portrait[DEGREE] = log1pf((float)graph_degree(&material->data->graph, item));
    portrait[SHARED_FACTS] = log1pf((float)rows_length(&facts->rows, item));
}

// An item without likes has no spectrum. It borrows the expected one, so that it has similar items
// and says something in a history.
static void lend_spectra(const Dataset *data, const Array *portraits, Spectrum spectrum) {
    size_t components = components_of(&spectrum);
    double squares = 0;
    for (Id item = 0; item < data->n_items; item++) {
        const float *vector = spectrum.vectors + item * spectrum.size;
        squares += vector_dot(vector, vector, components);
    }
    float usual = (float)sqrt(squares / data->n_items);
    for (Id item = 0; item < data->n_items; item++) {
        const float *expected = (float *)portraits->values + array_offset(portraits, item) + TRAITS;
        if (!rows_length(&data->fans, item))
            vector_add((float *)spectrum.vectors + item * spectrum.size,
                       usual * vector_inverse_length(expected, components), expected, components);
    }
}

static bool fit(const Material *material, Arrays *arrays, Error *error) {
    const Dataset *data = material->data;
    const Rows *facts = &material->facts->rows;
    Spectrum spectrum = spectrum_open(&(Shelf){.arrays = arrays, .error = error}, data->n_items);
    size_t components = components_of(&spectrum), width = KNOWN + components;
    g_autofree float *known = known_traits(data, &spectrum, width);
    g_autofree float *sums = g_new0(float, data->graph.n_nodes *width);
    for (Id item = 0; item < data->n_items; item++)
        for (uint32_t at = facts->start[item]; at < facts->start[item + 1]; at++)
            vector_add(sums + facts->ids[at] * width, 1, known + item * width, width);

    Array *portraits = arrays_add(arrays, PORTRAIT_MEMBER.name, ARRAY_FLOAT, data->n_items,
                                  TRAITS + components, NULL);
    for (Id item = 0; item < data->n_items; item++)
        portray(material, item, known + item * width, sums, width,
                (float *)portraits->values + array_offset(portraits, item));
    lend_spectra(data, portraits, spectrum);
    return true;
}

typedef struct {
    Spectrum spectrum;
    const float *portraits;
    uint32_t n_items;
    // In a query: the spectrum of the history, and its length.
    const float *taste;
    float likes;
} Gallery;

static const void *open_gallery(const Setting *setting, Shelf *shelf, Arena *arena) {
    Gallery *gallery = arena_new0(arena, Gallery, 1);
    gallery->n_items = setting->n_items;
    gallery->spectrum = spectrum_open(shelf, setting->n_items);
    gallery->portraits = shelf_floats(shelf, PORTRAIT_MEMBER.name, setting->n_items,
                                      TRAITS + components_of(&gallery->spectrum));
    return gallery;
}

static const void *prepare(const void *state, const Taste *taste, Arena *arena) {
    Gallery *query = arena_copy(arena, state, 1, sizeof *query);
    size_t size = components_of(&query->spectrum);
    query->taste =
        spectrum_taste(&query->spectrum, size, &taste->likes, (Reading)WHOLE_HISTORY, arena);
    query->likes = (float)MAX(taste->likes.count, 1);
    return query;
}

VECTORISED static void describe(const void *pointer, const Id *items, size_t count, float *signals,
                                G_GNUC_UNUSED Arena *arena) {
    const Gallery *query = pointer;
    size_t size = components_of(&query->spectrum);
    float usual = (float)query->n_items / query->likes;
    for (size_t i = 0; i < count; i++) {
        const float *portrait = query->portraits + items[i] * (TRAITS + size);
        for (size_t trait = 0; trait < TRAITS; trait++)
            signals[trait * count + i] = portrait[trait];
        float chance = vector_dot(query->taste, portrait + TRAITS, size);
        signals[TRAITS * count + i] = chance;
        signals[(TRAITS + 1) * count + i] = chance * usual;
    }
    // The expected chance of a like, less that of an average item: as it is, and in proportion.
    squash(signals + TRAITS * count, count, 30);
    squash(signals + (TRAITS + 1) * count, count, 1);
}

const Member PORTRAIT_MEMBER = {
    .name = "portrait",
    .suits = has_facts,
    .fit = fit,
    .n_signals = TRAITS + 2,
    .trust = {[TRAITS + 1] = 0.2F},
    .prepare = prepare,
    .describe = describe,
    .open = open_gallery,
};
