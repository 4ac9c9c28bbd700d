// What an item's facts alone lead one to expect of it: how popular it is, and with whom. Each
// entity takes on the mean popularity and spectrum of its items, and each item those of its
// entities. An item's own likes are left out, so every item is portrayed as a new one would be.
#include <math.h>

#include "core/math/vector.h"
#include "core/models/blend/spectrum.h"

static const size_t PORTRAIT_COMPONENTS = 32;

// An entity counts as having this many more items, which are average in every way.
static const float AVERAGE_ITEMS = 2;

// A portrait is these, and then the expected spectrum.
enum { MEAN_POPULARITY, TOP_POPULARITY, DEGREE, SHARED_FACTS, TRAITS };

static size_t components_of(const Spectrum *spectrum) {
    return MIN(PORTRAIT_COMPONENTS, spectrum->size);
}

// [n_items][width]: 1 for a liked item, its popularity less the mean, and its unit spectrum.
static float *known_traits(const Dataset *data, const Spectrum *spectrum, size_t width) {
    double total = 0, liked = 0;
    for (Id item = 0; item < data->n_items; item++) {
        total += log1p(rows_length(&data->fans, item));
        liked += rows_length(&data->fans, item) > 0;
    }
    float *known = g_new0(float, data->n_items *width);
    for (Id item = 0; item < data->n_items; item++) {
        float fans = (float)rows_length(&data->fans, item), *row = known + item * width;
        if (fans == 0)
            continue;
        const float *vector = spectrum->vectors + item * spectrum->size;
        row[0] = 1;
        row[1] = log1pf(fans) - (float)(total / liked);
        float confidence = fans / (fans + AVERAGE_ITEMS);
        vector_add(row + 2, confidence * inverse_length(vector, width - 2), vector, width - 2);
    }
    return known;
}

VECTORISED static void portray(const Material *material, Id item, const float *own,
                               const float *sums, size_t width, float *portrait) {
    const SparseMatrix *facts = material->facts;
    for (uint32_t at = facts->rows.start[item]; at < facts->rows.start[item + 1]; at++) {
        const float *sum = sums + facts->rows.ids[at] * width;
        float share = 1 / (sum[0] - own[0] + AVERAGE_ITEMS), weight = facts->values[at];
        float popularity = share * (sum[1] - own[1]);
        portrait[MEAN_POPULARITY] += weight * popularity;
        portrait[TOP_POPULARITY] = MAX(portrait[TOP_POPULARITY], popularity);
        for (size_t i = 2; i < width; i++)
            portrait[TRAITS + i - 2] += weight * share * (sum[i] - own[i]);
    }
    portrait[DEGREE] = log1pf((float)graph_degree(&material->data->graph, item));
    portrait[SHARED_FACTS] = log1pf((float)rows_length(&facts->rows, item));
}

static bool fit(const Material *material, Arrays *arrays, Error *error) {
    const Dataset *data = material->data;
    const Rows *facts = &material->facts->rows;
    Spectrum spectrum = spectrum_open(&(Shelf){.arrays = arrays, .error = error}, data->n_items);
    size_t components = components_of(&spectrum), width = 2 + components;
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
    return true;
}

typedef struct {
    Spectrum spectrum;
    const float *portraits;
    const float *taste; // in a query
} Gallery;

static const void *open_gallery(const Setting *setting, Shelf *shelf, Arena *arena) {
    Gallery *gallery = arena_new0(arena, Gallery, 1);
    gallery->spectrum = spectrum_open(shelf, setting->n_items);
    gallery->portraits = shelf_floats(shelf, PORTRAIT_MEMBER.name, setting->n_items,
                                      TRAITS + components_of(&gallery->spectrum));
    return gallery;
}

static const void *prepare(const void *state, const Taste *taste, Arena *arena) {
    Gallery *query = arena_copy(arena, state, 1, sizeof *query);
    size_t size = components_of(&query->spectrum);
    float *vector =
        spectrum_taste(&query->spectrum, size, &taste->likes, (Reading)WHOLE_HISTORY, arena);
    vector_scale(vector, inverse_length(vector, size), size);
    query->taste = vector;
    return query;
}

VECTORISED static void describe(const void *pointer, const Id *items, size_t count, float *signals,
                                G_GNUC_UNUSED Arena *arena) {
    const Gallery *query = pointer;
    size_t size = components_of(&query->spectrum);
    for (size_t i = 0; i < count; i++) {
        const float *portrait = query->portraits + items[i] * (TRAITS + size);
        for (size_t trait = 0; trait < TRAITS; trait++)
            signals[trait * count + i] = portrait[trait];
        signals[TRAITS * count + i] = vector_dot(query->taste, portrait + TRAITS, size);
    }
}

const Member PORTRAIT_MEMBER = {
    .name = "portrait",
    .suits = has_facts,
    .fit = fit,
    .n_signals = TRAITS + 1,
    .trust = {[TRAITS] = 0.5F},
    .prepare = prepare,
    .describe = describe,
    .open = open_gallery,
};
