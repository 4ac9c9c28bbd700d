#include "core/models/links/links.h"

#include <stdlib.h>

#include "core/math/vector.h"

// A table has about this many entries at the most, beside the shortest row for every item.
static const size_t TABLE_ENTRIES = 12000000;
static const size_t SHORTEST_ROW = 8;

LinkQuota link_quota(const Dataset *data, size_t longest) {
    bool all_fit = data->n_items * longest <= TABLE_ENTRIES;
    double per_fan = (double)TABLE_ENTRIES / (rows_total(&data->likes) + data->n_items);
    return (LinkQuota){&data->fans, longest, all_fit ? (double)longest : per_fan};
}

size_t link_quota_of(const LinkQuota *quota, Id item) {
    double earned = quota->per_fan * (rows_length(quota->fans, item) + 1);
    return MIN(quota->longest, SHORTEST_ROW + (size_t)earned);
}

size_t link_quota_bytes(const Dataset *data, size_t longest) {
    size_t entries = MIN(data->n_items * longest, TABLE_ENTRIES + data->n_items * SHORTEST_ROW);
    return entries * (sizeof(Id) + sizeof(float));
}

void links_store(const SparseMatrix *links, const char *name, Arrays *arrays) {
    g_autofree char *weights = g_strconcat(name, "_weights", NULL);
    const Rows *rows = &links->rows;
    arrays_add_ragged(arrays, name, ARRAY_ID, rows->count, rows->start, rows->ids);
    arrays_add_ragged(arrays, weights, ARRAY_FLOAT, rows->count, rows->start, links->values);
}

SparseMatrix links_open(Shelf *shelf, const char *name, uint32_t count, Id limit) {
    g_autofree char *weights = g_strconcat(name, "_weights", NULL);
    Rows rows = shelf_rows(shelf, name, count, limit);
    return (SparseMatrix){rows, (float *)shelf_floats_beside(shelf, weights, &rows)};
}

Likes likes_slice(Likes likes, size_t first, size_t count) {
    return (Likes){MIN(count, likes.count - first), likes.items + first,
                   likes.times ? likes.times + first : NULL,
                   likes.weights ? likes.weights + first : NULL};
}

WeightedLikes likes_read(const Likes *likes, Reading reading, Arena *arena) {
    size_t count = MIN(likes->count, reading.latest), first = likes->count - count;
    WeightedLikes read = {count, likes->items + first, arena_new(arena, float, count)};
    float fading = 1;
    for (size_t i = count; i-- > 0; fading *= reading.decay)
        read.weights[i] = likes->weights ? fading * likes->weights[first + i] : fading;
    return read;
}

size_t links_terms(const SparseMatrix *links, const WeightedLikes *likes) {
    size_t terms = 0;
    for (size_t i = 0; i < likes->count; i++)
        terms += rows_length(&links->rows, likes->items[i]);
    return terms;
}

void links_add(const SparseMatrix *links, const WeightedLikes *likes, Tally *tally,
               size_t channel) {
    for (size_t i = 0; i < likes->count; i++) {
        if (i + 1 < likes->count)
            sparse_matrix_prefetch(links, likes->items[i + 1]);
        tally_add_row(tally, channel, links, likes->items[i], likes->weights[i]);
    }
}

VECTORISED float links_between(const SparseMatrix *links, Id from, Id to) {
    const Id *ids = rows_at(&links->rows, from);
    const float *values = sparse_matrix_values(links, from);
    size_t length = rows_length(&links->rows, from);
    float entry = 0;
#pragma omp simd reduction(+ : entry)
    for (size_t i = 0; i < length; i++)
        entry += values[i] * (float)(ids[i] == to);
    return entry;
}

Id *order_descending(const float *values, uint32_t count) {
    g_autofree Scored *scored = g_new(Scored, count + 1UL);
    for (Id place = 0; place < count; place++)
        scored[place] = (Scored){place, values[place]};
    qsort(scored, count, sizeof *scored, scored_compare);
    Id *order = g_new(Id, count + 1UL);
    for (Id place = 0; place < count; place++)
        order[place] = scored[place].item;
    return order;
}
