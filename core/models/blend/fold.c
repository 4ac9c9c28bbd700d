#include "core/models/blend/fold.h"

#include "core/learn/sampling.h"

// A fold hides one like in LIKE_PARTS, or with times the end of one history in HISTORY_PARTS. It
// hides one user in VISITOR_PARTS altogether.
static const uint32_t LIKE_PARTS = 7;
static const uint32_t HISTORY_PARTS = 4;
static const uint32_t VISITOR_PARTS = 16;
static const uint32_t LONGEST_END = 24;

static uint32_t part_of(uint64_t seed, uint64_t number, uint32_t parts) {
    Rng rng = rng_new(seed, number);
    return rng_below(&rng, parts);
}

bool fold_hides_user(const Fold *fold, Id user) {
    return part_of(fold->seed, user, VISITOR_PARTS) == fold->number;
}

bool fold_hides_pair(const Fold *fold, Id user, Id item) {
    return (fold->on_impressions || !fold->lesson->train->times) &&
           part_of(fold->seed + 1, (uint64_t)user << 32 | item, LIKE_PARTS) == fold->number;
}

uint32_t fold_cut(const Fold *fold, Id user) {
    const Dataset *data = fold->lesson->train;
    uint32_t length = rows_length(&data->likes, user);
    if (fold_hides_user(fold, user))
        return 0;
    bool cut = part_of(fold->seed + 2, user, HISTORY_PARTS) == fold->number % HISTORY_PARTS;
    return length - (data->times && cut ? MIN(length / 2, LONGEST_END) : 0);
}

static bool hides_showing(const Fold *fold, const Impression *shown) {
    Likes likes = dataset_likes(fold->lesson->train, shown->user);
    uint32_t cut = fold_cut(fold, shown->user);
    if (fold_hides_user(fold, shown->user) || fold_hides_pair(fold, shown->user, shown->item))
        return true;
    return cut < likes.count && shown->time > likes.times[cut - 1];
}

Fold fold_new(const Lesson *lesson, uint32_t number) {
    const Dataset *data = lesson->train;
    Fold fold = {lesson, number, mix64((uint64_t)options_get(lesson->options, "seed") + 1),
                 impressions_suffice(lesson->all), NULL};
    g_autofree bool *keep = g_new(bool, rows_total(&data->likes) + 1UL);
    for (Id user = 0; user < data->n_users; user++) {
        uint32_t end = data->likes.start[user] + fold_cut(&fold, user);
        for (uint32_t at = data->likes.start[user]; at < data->likes.start[user + 1]; at++)
            keep[at] = at < end && !fold_hides_pair(&fold, user, data->likes.ids[at]);
    }
    fold.seen = dataset_subset(data, keep);
    fold.seen->n_impressions = 0;
    for (size_t i = 0; i < data->n_impressions; i++)
        if (!hides_showing(&fold, &data->impressions[i]))
            fold.seen->impressions[fold.seen->n_impressions++] = data->impressions[i];
    return fold;
}

void fold_clear(Fold *fold) {
    g_clear_pointer(&fold->seen, dataset_free);
}
