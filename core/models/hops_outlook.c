#include <float.h>
#include <math.h>

#include "core/math/vector.h"
#include "core/models/hops.h"

float *hops_appeals(const Hops *hops, const float *user, Arena *arena) {
    const Parameter *relations = &hops->embeddings.relations;
    float *appeals = arena_new(arena, float, relations->rows);
    matrix_dots(relations->values, relations->rows, relations->columns, user, appeals);
    if (relations->rows)
        vector_softmax(appeals, relations->rows);
    return appeals;
}

size_t hops_attend(const Hops *hops, const float *appeals, Id node, float *weights) {
    const Neighbours *sample = &hops->embeddings.neighbours;
    size_t first = sample->nodes.start[node], count = rows_length(&sample->nodes, node);
    float total = FLT_TRUE_MIN;
    for (size_t i = 0; i < count; i++)
        total += weights[i] = appeals[neighbours_relation(sample, first + i)];
    for (size_t i = 0; i < count; i++)
        weights[i] /= total;
    return count;
}

// Attention only moves weight between relations, so it moves the sum by no more than the widest gap
// between two relations' means.
VECTORISED static float widest_gap(const Hops *hops, const float *inner, Id node, float *means) {
    const Neighbours *sample = &hops->embeddings.neighbours;
    size_t size = hops->embeddings.size, groups = 0, end = sample->nodes.start[node + 1];
    bool grouped[MAX_NEIGHBOURS] = {0};
    float widest = 0;
    for (size_t first = sample->nodes.start[node], lead = first; lead < end; lead++) {
        if (grouped[lead - first])
            continue;
        float *mean = memset(means + groups * size, 0, size * sizeof(float)), members = 0;
        for (size_t at = lead; at < end; at++) {
            if (neighbours_relation(sample, at) != neighbours_relation(sample, lead))
                continue;
            grouped[at - first] = true;
            vector_add(mean, hops->factors[at], inner + sample->nodes.ids[at] * size, size);
            members++;
        }
        vector_scale(mean, 1 / members, size);
        for (const float *other = means; other < mean; other += size) {
            float square = 0;
#pragma omp simd reduction(+ : square)
            for (size_t i = 0; i < size; i++)
                square += (mean[i] - other[i]) * (mean[i] - other[i]);
            widest = MAX(widest, square);
        }
        groups++;
    }
    return sqrtf(widest);
}

// One more hop for the first `nodes` nodes. The bare vectors come as an outlook with no radii.
VECTORISED static Outlook look_further(const Hops *hops, Outlook inner, const float *appeals,
                                       float scale, size_t nodes) {
    const Neighbours *sample = &hops->embeddings.neighbours;
    size_t size = hops->embeddings.size;
    Outlook outlook = {g_memdup2(hops->embeddings.nodes.values, nodes * size * sizeof(float)),
                       g_new(float, nodes)};
    g_autofree float *means = g_malloc_n(MAX_NEIGHBOURS, size * sizeof(float));
    for (Id node = 0; node < nodes; node++) {
        float weights[MAX_NEIGHBOURS], beyond = 0;
        for (size_t i = 0, count = hops_attend(hops, appeals, node, weights); i < count; i++) {
            size_t at = sample->nodes.start[node] + i, neighbour = sample->nodes.ids[at];
            vector_add(outlook.vectors + node * size, scale * hops->factors[at] * weights[i],
                       inner.vectors + neighbour * size, size);
            if (inner.radii)
                beyond = MAX(beyond, hops->factors[at] * inner.radii[neighbour]);
        }
        outlook.radii[node] = scale * (widest_gap(hops, inner.vectors, node, means) + beyond);
    }
    return outlook;
}

Outlook outlook_new(const Hops *hops, const float *viewer, float user_factor) {
    const Embeddings *embeddings = &hops->embeddings;
    g_auto(Arena) arena = {0};
    const float *appeals = hops_appeals(hops, viewer, &arena);
    Outlook outlook = {.vectors = embeddings->nodes.values};
    for (size_t hop = embeddings->hops; hop--;) {
        Outlook inner = outlook;
        outlook = look_further(hops, inner, appeals, user_factor * (hop ? 1 : hops_alpha(hops)),
                               hop ? embeddings->nodes.rows : embeddings->n_items);
        if (inner.radii)
            outlook_clear(&inner);
    }
    return outlook;
}

void outlook_clear(Outlook *outlook) {
    g_free(outlook->vectors);
    g_free(outlook->radii);
}

// Where the differences between two users' logits span s, their attentions differ by a weight of
// tanh(s/4) at the most.
float hops_reach(const Hops *hops, const float *user, const float *viewer, Arena *arena) {
    const Parameter *relations = &hops->embeddings.relations;
    size_t size = relations->columns, count = relations->rows;
    float *difference = arena_copy(arena, user, size, sizeof(float));
    float *logits = arena_new(arena, float, count);
    vector_add(difference, -1, viewer, size);
    matrix_dots(relations->values, count, size, difference, logits);
    float lowest = count ? logits[0] : 0, highest = lowest;
    for (size_t i = 0; i < count; i++) {
        lowest = MIN(lowest, logits[i]);
        highest = MAX(highest, logits[i]);
    }
    return sqrtf(vector_dot(user, user, size)) * tanhf((highest - lowest) / 4);
}
