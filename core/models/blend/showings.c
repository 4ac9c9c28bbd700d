// What impressions tell: how often an item is clicked when it is shown, how readily a person
// clicks, and which items they have already passed over.
#include <math.h>

#include "core/learn/sampling.h"
#include "core/models/blend/member.h"

// A rate counts as resting on this many more clicks, at the overall rate.
static const double PRIOR_CLICKS = 3;

// Each doubling of the times that a person has passed an item over lowers its log-odds by the
// "fatigue". The data decides how much, from this start and never below a quarter of it.
static const double USUAL_FATIGUE = 0.3;
static const double FATIGUE_CLICKS = 20;

typedef struct {
    double shown, clicked;
} Rate;

static void rate_add(Rate *rate, bool clicked) {
    rate->shown++;
    rate->clicked += clicked;
}

// The logarithm of how many times the overall rate it is.
static float lift(Rate rate, double overall) {
    return (float)log((rate.clicked + PRIOR_CLICKS) / (overall * rate.shown + PRIOR_CLICKS));
}

static gint compare_showings(gconstpointer left, gconstpointer right) {
    const Impression *a = left, *b = right;
    if (a->user != b->user)
        return a->user < b->user ? -1 : 1;
    if (a->item != b->item)
        return a->item < b->item ? -1 : 1;
    return (a->time > b->time) - (a->time < b->time);
}

// Stores how often each person has passed each item over since they last clicked it, in doublings.
static void store_ignored(const Dataset *data, Arrays *arrays) {
    size_t count = data->n_impressions;
    g_autofree Impression *sorted = g_memdup2(data->impressions, count * sizeof *sorted);
    if (count)
        qsort(sorted, count, sizeof *sorted, compare_showings);
    g_auto(SparseMatrix) ignored = sparse_matrix_new(data->n_users, count);
    Rate first = {1, 0}, again = {0};
    double doublings = 1e-9;
    uint32_t total = 0, passed = 0;
    for (size_t at = 0; at < count; at++) {
        const Impression *shown = &sorted[at];
        rate_add(passed ? &again : &first, shown->clicked);
        doublings += log2(1 + passed);
        passed = shown->clicked ? 0 : passed + 1;
        if (at + 1 < count && shown[1].user == shown->user && shown[1].item == shown->item)
            continue;
        ignored.rows.ids[total] = shown->item;
        ignored.values[total] = log2f(1 + (float)passed);
        total += passed > 0;
        ignored.rows.start[shown->user + 1] = total;
        passed = 0;
    }
    for (Id user = 0; user < data->n_users; user++)
        ignored.rows.start[user + 1] = MAX(ignored.rows.start[user + 1], ignored.rows.start[user]);
    size_t before = arrays->count;
    links_store(&ignored, "showings_ignored", arrays);
    while (before < arrays->count)
        arrays->all[before++]->per_user = true;

    double expected = again.shown * first.clicked / first.shown;
    double measured = -lift(again, first.clicked / first.shown) * again.shown / doublings;
    double mixed =
        (expected * measured + FATIGUE_CLICKS * USUAL_FATIGUE) / (expected + FATIGUE_CLICKS);
    float fatigue = (float)MAX(mixed, USUAL_FATIGUE / 4);
    arrays_add(arrays, "showings_fatigue", ARRAY_FLOAT, 1, 1, &fatigue);
}

static bool suits(const Material *material) {
    return impressions_suffice(material->lesson->all);
}

static bool fit(const Material *material, Arrays *arrays, G_GNUC_UNUSED Error *error) {
    const Dataset *data = material->data;
    g_autofree Rate *items = g_new0(Rate, data->n_items);
    g_autofree Rate *users = g_new0(Rate, data->n_users);
    Rate all = {1, 0};
    for (size_t i = 0; i < data->n_impressions; i++) {
        const Impression *shown = &data->impressions[i];
        rate_add(&items[shown->item], shown->clicked);
        rate_add(&users[shown->user], shown->clicked);
        rate_add(&all, shown->clicked);
    }
    double overall = all.clicked / all.shown;
    float *values =
        arrays_add(arrays, SHOWINGS_MEMBER.name, ARRAY_FLOAT, data->n_items, 2, NULL)->values;
    for (size_t item = 0; item < data->n_items; item++) {
        values[2 * item] = lift(items[item], overall);
        values[2 * item + 1] = (float)log1p(items[item].shown);
    }
    Array *readiness = arrays_add(arrays, "showings_users", ARRAY_FLOAT, data->n_users, 1, NULL);
    readiness->per_user = true;
    for (Id user = 0; user < data->n_users; user++)
        ((float *)readiness->values)[user] = lift(users[user], overall);
    store_ignored(data, arrays);
    return true;
}

typedef struct {
    const float *items; // [n_items][2]
    const float *users, *fatigue;
    SparseMatrix ignored;
    Id user; // in a query
} Showings;

static const void *open_showings(const Setting *setting, Shelf *shelf, Arena *arena) {
    Showings showings = {
        .items = shelf_floats(shelf, SHOWINGS_MEMBER.name, setting->n_items, 2),
        .users = shelf_floats(shelf, "showings_users", setting->n_users, 1),
        .fatigue = shelf_floats(shelf, "showings_fatigue", 1, 1),
        .ignored = links_open(shelf, "showings_ignored", setting->n_users, setting->n_items)};
    return arena_copy(arena, &showings, 1, sizeof showings);
}

static const void *prepare(const void *state, const Taste *taste, Arena *arena) {
    Showings *query = arena_copy(arena, state, 1, sizeof *query);
    query->user = taste->user;
    return query;
}

static void describe(const void *pointer, const Id *items, size_t count, float *signals,
                     G_GNUC_UNUSED Arena *arena) {
    const Showings *query = pointer;
    for (size_t i = 0; i < count; i++) {
        signals[i] = query->items[2 * (size_t)items[i]];
        signals[count + i] = query->items[2 * (size_t)items[i] + 1];
        signals[2 * count + i] = query->user == NO_ID ? 0 : query->users[query->user];
    }
}

static void adjust(const void *pointer, const Id *items, size_t count, float *logits) {
    const Showings *query = pointer;
    for (size_t i = 0; query->user != NO_ID && i < count; i++)
        logits[i] -= *query->fatigue * links_between(&query->ignored, query->user, items[i]);
}

const Member SHOWINGS_MEMBER = {
    .name = "showings",
    .essential = true,
    .suits = suits,
    .fit = fit,
    .n_signals = 3,
    .trust = {1, 0, 0},
    .prepare = prepare,
    .describe = describe,
    .adjust = adjust,
    .open = open_showings,
};
