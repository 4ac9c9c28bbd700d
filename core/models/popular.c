// The same list for everyone: the items that most people like, favouring recent likes.
// It learns nothing of its own, since every trained model carries the popularity.
#include <math.h>
#include <stdlib.h>

#include "core/models/model.h"

typedef struct {
    const Setting *setting;
    Scored *ranking; // [n_items], best first
} Popular;

static size_t bytes_needed(const Dataset *data, const Options *options G_GNUC_UNUSED) {
    return data->n_items * (sizeof(float) + sizeof(Scored));
}

static void *study(const Lesson *lesson, Error *error G_GNUC_UNUSED) {
    return (void *)lesson;
}

static bool absorb(void *student G_GNUC_UNUSED, Error *error G_GNUC_UNUSED) {
    return true;
}

static void freeze(void *student G_GNUC_UNUSED, Arrays *arrays G_GNUC_UNUSED) {
}

static void dismiss(void *student G_GNUC_UNUSED) {
}

// The logarithm, because the odds of a click grow in proportion to the count.
static float score_of(const Setting *setting, Id item) {
    return log1pf(fmaxf(setting->popularity[item], 0));
}

static void *open_scorer(const Setting *setting, Shelf *shelf G_GNUC_UNUSED) {
    Popular *popular = g_new(Popular, 1);
    *popular = (Popular){setting, g_new(Scored, setting->n_items + 1)};
    for (Id item = 0; item < setting->n_items; item++)
        popular->ranking[item] = (Scored){item, score_of(setting, item)};
    qsort(popular->ranking, setting->n_items, sizeof(Scored), scored_compare);
    return popular;
}

static void close_scorer(void *scorer) {
    g_free(((Popular *)scorer)->ranking);
    g_free(scorer);
}

static void *prepare(const void *scorer, const Taste *taste G_GNUC_UNUSED,
                     Arena *arena G_GNUC_UNUSED) {
    return (void *)scorer;
}

static void score(void *query, const Id *items, size_t count, float *scores,
                  Arena *arena G_GNUC_UNUSED) {
    const Popular *popular = query;
    for (size_t i = 0; i < count; i++)
        scores[i] = score_of(popular->setting, items[i]);
}

static void search(void *query, Top *top, Arena *arena G_GNUC_UNUSED) {
    const Popular *popular = query;
    for (size_t i = 0; i < popular->setting->n_items && top->count < top->k; i++)
        top_offer(top, popular->ranking[i].item, popular->ranking[i].score);
}

const Model POPULAR_MODEL = {
    .name = "popular",
    .summary = "The items that most people like, favouring recent events",
    .scores_cheaply = true,
    .bytes_needed = bytes_needed,
    .study = study,
    .absorb = absorb,
    .freeze = freeze,
    .dismiss = dismiss,
    .open = open_scorer,
    .close = close_scorer,
    .prepare = prepare,
    .score = score,
    .search = search,
};
