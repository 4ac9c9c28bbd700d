#include "core/learn/split.h"

#include "core/base/rng.h"

// Validation takes a tenth of the likes, and less of large data, where fewer measure as well. With
// times it asks about the near future only.
static const double VALIDATION_SHARE = 0.1, VALIDATION_LIKES = 200000;
enum { MOST_LATEST = 5 };

static void divide_impressions(const Dataset *data, const bool *held, uint64_t seed, Split *split) {
    const Rows *likes = &data->likes;
    float share = (float)rows_total(&split->held->likes) / (float)MAX(rows_total(likes), 1);
    g_autofree uint32_t *places = g_new0(uint32_t, data->n_items); // the latest like of each item
    split->train->n_impressions = split->held->n_impressions = 0;
    Id user = NO_ID;
    for (size_t i = 0; i < data->n_impressions; i++) {
        Impression shown = data->impressions[i];
        if (shown.user != user) {
            user = shown.user;
            for (uint32_t at = likes->start[user]; at < likes->start[user + 1]; at++)
                places[likes->ids[at]] = at + 1;
        }
        Rng rng = rng_new(seed + shown.item, user);
        bool liked = places[shown.item] > likes->start[user];
        bool is_held = liked ? held[places[shown.item] - 1] : rng_uniform(&rng) < share;
        Dataset *side = is_held ? split->held : split->train;
        side->impressions[side->n_impressions++] = shown;
    }
}

Split split_marked(const Dataset *data, const bool *held, uint64_t seed) {
    uint32_t count = rows_total(&data->likes);
    g_autofree bool *kept = g_new(bool, count + 1);
    for (uint32_t at = 0; at < count; at++)
        kept[at] = !held[at];
    Split split = {dataset_subset(data, kept), dataset_subset(data, held)};
    divide_impressions(data, held, seed, &split);
    return split;
}

Split split_per_user(const Dataset *data, double share, uint32_t most, bool by_time,
                     uint64_t seed) {
    g_autofree bool *held = g_new0(bool, rows_total(&data->likes) + 1);
    for (Id user = 0; user < data->n_users; user++) {
        Rng rng = rng_new(seed, user);
        uint32_t count = rows_length(&data->likes, user);
        uint32_t wanted = (uint32_t)(share * count + rng_uniform(&rng));
        wanted = MIN(wanted, most);
        wanted = count ? MIN(wanted, count - 1) : 0;
        for (uint32_t left = count; wanted; left--) {
            bool taken = (by_time && data->times) || rng_below(&rng, left) < wanted;
            held[data->likes.start[user] + left - 1] = taken;
            wanted -= taken;
        }
    }
    return split_marked(data, held, seed);
}

Split split_validation(const Dataset *data, uint64_t seed) {
    double share = MIN(VALIDATION_SHARE, VALIDATION_LIKES / MAX(rows_total(&data->likes), 1));
    return split_per_user(data, share, data->times ? MOST_LATEST : UINT32_MAX, true, seed);
}

void split_clear(Split *split) {
    dataset_free(split->train);
    dataset_free(split->held);
    *split = (Split){0};
}
