// The default model: a small network that blends the signals of several members
// (core/models/blend). The members' tables propose a shortlist, and the network ranks it.
#include <math.h>

#include "core/models/blend/blender.h"
#include "core/models/blend/committee.h"
#include "core/models/blend/guest.h"
#include "core/models/blend/shortlist.h"
#include "core/models/blend/spectrum.h"
#include "core/models/choose.h"
#include "core/models/ease.h"

static const Option OPTIONS[] = {
    {"shortlist", OPTION_INTEGER, 100, 10, 10000,
     "The network ranks this many items for a request, and two more for each one asked for", NULL},
    {"guest", OPTION_CHOICE, 0, 0, 3,
     "A published model to blend in, if validation finds that it adds something", GUEST_NAMES},
    {0},
};

// The network scores this many items at a time, so that their signals stay in the cache.
enum { BATCH = 256 };

typedef struct {
    Panel *panel;
    Blend blend;
    Spectrum spectrum;
    size_t shortlist;
} Scorer;

typedef struct {
    const Scorer *scorer;
    const Hearing *hearing;
} Query;

static void close_scorer(void *pointer) {
    Scorer *scorer = pointer;
    panel_close(scorer->panel);
    g_free(scorer);
}

static void *open_scorer(const Setting *setting, Shelf *shelf) {
    Panel *panel = panel_open(setting, shelf);
    if (!panel)
        return NULL;
    Scorer *scorer = g_new(Scorer, 1);
    *scorer =
        (Scorer){panel, blend_open(shelf, panel->n_signals), spectrum_open(shelf, setting->n_items),
                 (size_t)options_get(setting->options, "shortlist")};
    if (!shelf->failed)
        return scorer;
    close_scorer(scorer);
    return NULL;
}

static void *prepare(const void *pointer, const Taste *taste, Arena *arena) {
    const Scorer *scorer = pointer;
    Query query = {scorer, panel_hear(scorer->panel, taste, arena)};
    return arena_copy(arena, &query, 1, sizeof query);
}

static void apply(const Query *query, Head head, const Id *items, size_t count, float *logits,
                  Arena *arena) {
    ArenaMark mark = arena_mark(arena);
    for (size_t first = 0; first < count; first += BATCH, arena_rewind(arena, mark)) {
        size_t size = MIN(BATCH, count - first);
        const float *signals = hearing_signals(query->hearing, items + first, size, false, arena);
        blend_apply(&query->scorer->blend, head, signals, size, logits + first, arena);
    }
    hearing_adjust(query->hearing, items, count, logits);
}

static void score(void *query, const Id *items, size_t count, float *scores, Arena *arena) {
    apply(query, HEAD_RANK, items, count, scores, arena);
}

static void click(void *query, const Id *items, size_t count, float *logits, Arena *arena) {
    apply(query, HEAD_CLICK, items, count, logits, arena);
}

static void search(void *pointer, Top *top, Arena *arena) {
    const Query *query = pointer;
    Top shortlist = {0};
    shortlist.count = hearing_shortlist(query->hearing, query->scorer->shortlist + 2 * top->k,
                                        top->mask, &shortlist.heap, arena);
    choose_items(&shortlist, score, pointer, top, arena);
}

// ---- Explaining

// No more than a person's latest likes are searched for a reason.
enum { EXPLAINED_LIKES = 200 };

// How much lower the item would score if a table said nothing about it, for each seat.
static float *lifts_by_seat(const Query *query, Id item, Arena *arena) {
    const Panel *panel = query->scorer->panel;
    size_t width = panel->n_signals;
    const float *signals = hearing_signals(query->hearing, &item, 1, false, arena);
    float *variants = arena_new(arena, float, (panel->n_seats + 1) * width);
    for (size_t s = 0; s <= panel->n_seats; s++)
        memcpy(variants + s * width, signals, width * sizeof(float));
    for (size_t s = 0; s < panel->n_seats; s++)
        memset(variants + s * width + panel->seats[s].first_signal, 0,
               2 * panel->seats[s].n_channels * sizeof(float));
    float *lifts = arena_new(arena, float, panel->n_seats + 1);
    blend_apply(&query->scorer->blend, HEAD_RANK, variants, panel->n_seats + 1, lifts, arena);
    for (size_t s = 0; s < panel->n_seats; s++)
        lifts[s] = lifts[panel->n_seats] - lifts[s];
    return lifts;
}

// Divides a table's lift among the likes whose rows hold the item. `shares` is by place in `likes`.
static void share_out(const Seat *seat, const Likes *likes, Id item, float lift, float *shares,
                      Arena *arena) {
    WeightedLikes read = likes_read(likes, seat->member->uses[0].reading, arena);
    float total = 0;
    for (size_t i = 0; i < read.count; i++) {
        read.weights[i] *= fmaxf(links_between(&seat->table, read.items[i], item), 0);
        total += read.weights[i];
    }
    for (size_t i = 0; total > 0 && i < read.count; i++)
        shares[likes->count - read.count + i] += lift * read.weights[i] / total;
}

// Each like has a share through people and a share through the graph, and the largest are told.
static size_t explain(void *pointer, Id item, Reason *reasons, size_t most, Arena *arena) {
    const Query *query = pointer;
    const Panel *panel = query->scorer->panel;
    Likes likes = query->hearing->likes;
    likes = likes_slice(likes, likes.count - MIN(likes.count, EXPLAINED_LIKES), EXPLAINED_LIKES);
    const float *lifts = lifts_by_seat(query, item, arena);
    float *shares = arena_new0(arena, float, 2 * likes.count);
    const Seat *guide = NULL;
    for (size_t s = 0; s < panel->n_seats; s++) {
        const Seat *seat = &panel->seats[s];
        if (lifts[s] <= 0 || !seat->n_channels)
            continue;
        guide = seat->member->path ? seat : guide;
        share_out(seat, &likes, item, lifts[s], shares + (guide == seat ? likes.count : 0), arena);
    }

    Top top = top_new(2 * most, (Mask){0}, arena);
    top_offer_all(&top, 0, shares, 2 * likes.count);
    const Scored *best = top_finish(&top);
    size_t count = 0;
    for (size_t i = 0; i < top.count && count < most && best[i].score > 0; i++) {
        Reason *reason = &reasons[count];
        *reason = (Reason){.from = likes.items[best[i].item % likes.count],
                           .n_steps = 1,
                           .steps = {{.node = item, .relation = ALSO_LIKED}},
                           .weight = best[i].score};
        count += best[i].item < likes.count ||
                 (guide && guide->member->path(guide->state, item, reason));
    }
    return count;
}

static const float *item_vectors(const void *pointer, size_t *size) {
    const Scorer *scorer = pointer;
    *size = scorer->spectrum.size;
    return scorer->spectrum.vectors;
}

const Model AUTO_MODEL = {
    .name = "auto",
    .summary = "Blends the methods that suit the data, and needs no tuning",
    .options = {OPTIONS, EASE_OPTIONS},
    .scores_cold_items = true,
    .bytes_needed = committee_bytes_needed,
    .study = committee_study,
    .absorb = committee_absorb,
    .freeze = committee_freeze,
    .dismiss = committee_dismiss,
    .open = open_scorer,
    .close = close_scorer,
    .prepare = prepare,
    .score = score,
    .search = search,
    .explain = explain,
    .click = click,
    .item_vectors = item_vectors,
};
