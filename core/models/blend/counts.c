// Two members that only count. `item_counts` describes the item and its audience, and `history` the
// person, so that the network can weigh the other members by how much each has to go on.
#include <math.h>

#include "core/models/blend/member.h"

// Logarithms, for each item: of its fans, and the mean of those of their histories' lengths.
enum { FANS, FAN_ACTIVITY, COUNTS };

typedef struct {
    const float *counts; // [n_items][COUNTS]
    // In a query: the logarithm of the history's length, and the mean and deviation of its FANS.
    float length, usual, deviation;
} Counted;

static bool fit_item_counts(const Material *material, Arrays *arrays, G_GNUC_UNUSED Error *error) {
    const Dataset *data = material->data;
    float *counts =
        arrays_add(arrays, ITEM_COUNTS_MEMBER.name, ARRAY_FLOAT, data->n_items, COUNTS, NULL)
            ->values;
    for (Id user = 0; user < data->n_users; user++) {
        float activity = log1pf((float)rows_length(&data->likes, user));
        for (uint32_t at = data->likes.start[user]; at < data->likes.start[user + 1]; at++) {
            Id item = data->likes.ids[at];
            counts[item * COUNTS + FAN_ACTIVITY] +=
                activity / (float)rows_length(&data->fans, item);
        }
    }
    for (Id item = 0; item < data->n_items; item++)
        counts[item * COUNTS + FANS] = log1pf((float)rows_length(&data->fans, item));
    return true;
}

static const void *open_counts(const Setting *setting, Shelf *shelf, Arena *arena) {
    Counted counted = {.counts =
                           shelf_floats(shelf, ITEM_COUNTS_MEMBER.name, setting->n_items, COUNTS)};
    return arena_copy(arena, &counted, 1, sizeof counted);
}

static const void *prepare(const void *state, const Taste *taste, Arena *arena) {
    Counted *query = arena_copy(arena, state, 1, sizeof *query);
    const Likes *likes = &taste->likes;
    float sum = 0, squares = 0, count = (float)MAX(likes->count, 1);
    for (size_t i = 0; i < likes->count; i++) {
        float fans = query->counts[likes->items[i] * COUNTS + FANS];
        sum += fans;
        squares += fans * fans;
    }
    query->length = log1pf((float)likes->count);
    query->usual = sum / count;
    query->deviation = sqrtf(MAX(squares / count - query->usual * query->usual, 0));
    return query;
}

static void describe_item_counts(const void *pointer, const Id *items, size_t count, float *signals,
                                 G_GNUC_UNUSED Arena *arena) {
    const Counted *query = pointer;
    for (size_t i = 0; i < count; i++) {
        const float *counts = query->counts + (size_t)items[i] * COUNTS;
        signals[i] = counts[FANS];
        signals[count + i] = counts[FAN_ACTIVITY];
        signals[2 * count + i] = fabsf(counts[FANS] - query->usual);
        signals[3 * count + i] = 1; // and 0 for an item that nobody has liked
    }
}

static void describe_history(const void *pointer, G_GNUC_UNUSED const Id *items, size_t count,
                             float *signals, G_GNUC_UNUSED Arena *arena) {
    const Counted *query = pointer;
    for (size_t i = 0; i < count; i++) {
        signals[i] = query->length;
        signals[count + i] = query->usual;
        signals[2 * count + i] = query->deviation;
    }
}

const Member ITEM_COUNTS_MEMBER = {
    .name = "item_counts",
    .essential = true,
    .needs_likes = true,
    .fit = fit_item_counts,
    .n_signals = 4,
    .trust = {0.3F},
    .prepare = prepare,
    .describe = describe_item_counts,
    .open = open_counts,
};

const Member HISTORY_MEMBER = {
    .name = "history",
    .essential = true,
    .n_signals = 3,
    .prepare = prepare,
    .describe = describe_history,
    .open = open_counts,
};
