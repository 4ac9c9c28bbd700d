#include "core/rank/personal.h"

#include <math.h>

#include "core/base/rng.h"
#include "core/rank/ladder.h"

enum {
    ORDINARY_ITEMS = 8,   // that a ladder's ground is taken from
    NEWEST_ITEMS = 16,    // are considered for their first fans, even with no neighbours
    SWEEP_PER_PLACE = 64, // edges
    LONGEST_SWEEP = 4096,
    DEPTH_MARGIN = 4, // places beyond the rungs, and the depth of a filtered page, are estimates
    USUAL_LIKES = 8,
    MOST_FILLERS = 16384,
};

// Training saw such an item, and saw that nobody took it.
static const float NEVER_LIKED_DISCOUNT = 0.25F;

typedef void ModelScore(void *query, const Id *items, size_t count, float *scores, Arena *arena);

// One of a model's two outputs: scores or click logits.
typedef struct {
    ModelScore *score;
    Ladder ladder; // has no rungs until it is needed
} Scale;

struct Personal {
    Person *person;
    const Trained *trained;
    Arena *arena;
    Taste taste;
    void *query;
    Scale ranking;
    Scored *leaders; // the person's best familiar items; NULL until they are known
    size_t n_leaders;
};

Personal *personal_new(Person *person) {
    const Desk *desk = person->desk;
    Personal *personal = arena_new(desk->arena, Personal, 1);
    *personal = (Personal){.person = person, .trained = desk->trained, .arena = desk->arena};
    if (!person_taste(person, &personal->taste))
        return NULL;
    const Model *model = desk->trained->model;
    personal->query = model->prepare(desk->trained->scorer, &personal->taste, desk->arena);
    personal->ranking.score = model->score;
    return personal;
}

Source personal_source(const Personal *personal) {
    return personal->taste.user == NO_ID ? SOURCE_HISTORY : SOURCE_MODEL;
}

void *personal_model_query(const Personal *personal) {
    return personal->query;
}

// ---- Familiar items

typedef struct {
    const Trained *trained;
    Mask live;
} Translation;

static bool allows_dense(const void *context, Id dense) {
    const Translation *translation = context;
    const Trained *trained = translation->trained;
    return mask_allows(translation->live, trained->node_ids[dense]) && is_judged(trained, dense);
}

size_t personal_search_familiar(Personal *personal, size_t k, Mask mask, Scored **found) {
    const Trained *trained = personal->trained;
    Translation translation = {trained, mask};
    Top top = top_new(k, (Mask){allows_dense, &translation}, personal->arena);
    model_search(trained->model, personal->query, trained->setting.n_items, &top, personal->arena);
    *found = top_finish(&top);
    for (size_t i = 0; i < top.count; i++)
        (*found)[i].item = trained->node_ids[(*found)[i].item];
    return top.count;
}

// ---- Newcomers

// The same items in every request, so that a newcomer's score does not depend on what is asked.
static size_t draw_ordinary(const Trained *trained, Id *dense) {
    Rng rng = rng_new(0, 0);
    size_t count = 0;
    for (size_t i = 0; i < 8 * ORDINARY_ITEMS && count < ORDINARY_ITEMS; i++) {
        dense[count] = rng_below(&rng, trained->setting.n_items);
        count += is_judged(trained, dense[count]);
    }
    return count;
}

static void find_leaders(Personal *personal) {
    if (!personal->leaders)
        personal->n_leaders = personal_search_familiar(
            personal, RUNGS, (Mask){person_may_get, personal->person}, &personal->leaders);
}

static const Ladder *ladder_of(Personal *personal, Scale *scale) {
    if (scale->ladder.count)
        return &scale->ladder;
    find_leaders(personal);
    Id dense[RUNGS + ORDINARY_ITEMS];
    float scores[RUNGS + ORDINARY_ITEMS];
    size_t n_best = MIN(personal->n_leaders, RUNGS);
    for (size_t i = 0; i < n_best; i++) {
        dense[i] = trained_item(personal->trained, personal->leaders[i].item);
        scores[i] = personal->leaders[i].score;
    }
    size_t n_ordinary = draw_ordinary(personal->trained, dense + n_best);
    size_t known = scale == &personal->ranking ? n_best : 0;
    if (known < n_best + n_ordinary)
        scale->score(personal->query, dense + known, n_best + n_ordinary - known, scores + known,
                     personal->arena);
    scale->ladder = ladder_new(scores, n_best, scores + n_best, n_ordinary);
    return &scale->ladder;
}

// The more likes a person has, the more items are tied to them, and the less each tie says.
static float dilution(const Person *person) {
    return fmaxf((float)MIN(person->likes.count, LATEST_LIKES) / USUAL_LIKES, 1);
}

// Through its neighbours, and through the share of all people who have come to like it.
static float newcomer_affinity(Personal *personal, Id item) {
    const View *view = personal->person->desk->view;
    float by_graph = neighbourhood_affinity(person_neighbourhood(personal->person), item) /
                     dilution(personal->person);
    if (trained_item(personal->trained, item) != NO_ID)
        by_graph *= NEVER_LIKED_DISCOUNT;
    return by_graph + (float)view_popularity(view, item) / (float)MAX(view_counts(view)->users, 1);
}

// ---- Both

// `of_familiar` is the scale's own function, or one that bounds it.
static void measure(Personal *personal, Scale *scale, ModelScore *of_familiar, Ids items,
                    float *scores) {
    Id *dense = arena_new(personal->arena, Id, items.count);
    bool *familiar = arena_new(personal->arena, bool, items.count);
    size_t n_familiar = 0;
    for (size_t i = 0; i < items.count; i++) {
        dense[n_familiar] = familiar_item(personal->trained, items.ids[i]);
        familiar[i] = dense[n_familiar] != NO_ID;
        n_familiar += familiar[i];
    }
    if (n_familiar)
        of_familiar(personal->query, dense, n_familiar, scores, personal->arena);
    for (size_t i = items.count; i-- > 0;)
        scores[i] = familiar[i] ? scores[--n_familiar]
                                : ladder_score(ladder_of(personal, scale),
                                               newcomer_affinity(personal, items.ids[i]));
}

static void score(void *self, const Id *items, size_t count, float *scores) {
    Personal *personal = self;
    measure(personal, &personal->ranking, personal->ranking.score, (Ids){count, items}, scores);
}

static void bound(void *self, const Id *items, size_t count, float *ceilings) {
    Personal *personal = self;
    measure(personal, &personal->ranking, personal->trained->model->ceilings, (Ids){count, items},
            ceilings);
}

static bool allows_newcomer(const void *context, Id item) {
    const Translation *translation = context;
    return familiar_item(translation->trained, item) == NO_ID &&
           mask_allows(translation->live, item);
}

static void offer_newcomer(Personal *personal, Id item, float least, Top *top) {
    float affinity = newcomer_affinity(personal, item);
    if (affinity >= least)
        top_insert_allowed(top, item,
                           ladder_score(ladder_of(personal, &personal->ranking), affinity));
}

// The log holds every item that the model has, so at equal lengths it holds no other.
static bool has_later_items(const Desk *desk) {
    return view_item_log_length(desk->view) != desk->trained->setting.n_items;
}

static bool may_have_newcomers(const Desk *desk) {
    return has_later_items(desk) || !desk->trained->model->scores_cold_items;
}

// Only those within reach of the page are looked for, so their total number does not matter.
static void offer_newcomers(Personal *personal, Top *top, Reach reach) {
    const View *view = personal->person->desk->view;
    Translation translation = {personal->trained, top->mask};
    // On the rungs a place is exact, and a plain page's own items are all the rungs that it needs.
    float least =
        ladder_affinity_for(reach.plain && top->k <= RUNGS ? top->k : DEPTH_MARGIN * reach.depth);
    float discount = has_later_items(personal->person->desk) ? 1 : NEVER_LIKED_DISCOUNT;
    Sweep sweep = {.mask = {allows_newcomer, &translation},
                   .least = least * dilution(personal->person) / discount,
                   .budget = MIN(SWEEP_PER_PLACE * reach.depth, LONGEST_SWEEP),
                   .most = 2 * top->k};
    Ids near = neighbourhood_sweep(person_neighbourhood(personal->person), sweep);
    for (size_t i = 0; i < near.count; i++)
        offer_newcomer(personal, near.ids[i], least, top);

    size_t length = view_item_log_length(view);
    for (size_t i = length - MIN(length, NEWEST_ITEMS); i < length; i++) {
        Id item = view_item_log(view, i);
        bool news = trained_item(personal->trained, item) == NO_ID || view_popularity(view, item);
        if (news && allows_newcomer(&translation, item) && !ids_hold(near, item))
            offer_newcomer(personal, item, least, top);
    }
}

// Adds the allowed items that no search came to, newest first.
static void fill(Personal *personal, Top *top) {
    const View *view = personal->person->desk->view;
    KeyTable present = {.arena = personal->arena};
    for (size_t i = 0; i < top->count; i++)
        key_table_add(&present, top->heap[i].item);
    size_t length = view_item_log_length(view), most = MIN(length, top->k + MOST_FILLERS);
    Id *items = arena_new(personal->arena, Id, most);
    size_t count = 0;
    for (size_t i = length; i-- > 0 && count < most;) {
        items[count] = view_item_log(view, i);
        count += mask_allows(top->mask, items[count]) && !key_table_get(&present, items[count]);
    }
    Ranker ranker = personal_ranker(personal);
    ranker_offer(&ranker, (Ids){count, items}, top, personal->arena);
}

// Newcomers will need the leaders, so one search serves both where enough of those are allowed.
static bool offer_leaders(Personal *personal, Top *top) {
    find_leaders(personal);
    for (size_t i = 0; i < personal->n_leaders; i++)
        top_offer(top, personal->leaders[i].item, personal->leaders[i].score);
    if (top->count == top->k)
        return true;
    *top = top_new(top->k, top->mask, personal->arena);
    return false;
}

static void offer_familiar(Personal *personal, Top *top, Reach reach) {
    Scored *found;
    size_t count = personal_search_familiar(personal, top->k, top->mask, &found);
    if (reach.plain) {
        personal->leaders = found;
        personal->n_leaders = count;
    }
    for (size_t i = count; i-- > 0;)
        top_insert_allowed(top, found[i].item, found[i].score);
}

static void search(void *self, Top *top, Reach reach) {
    Personal *personal = self;
    bool newcomers = may_have_newcomers(personal->person->desk);
    bool shallow = !reach.plain && reach.depth <= RUNGS * 2 / 3;
    if (!(newcomers && shallow && offer_leaders(personal, top)))
        offer_familiar(personal, top, reach);
    if (top->count < top->k)
        fill(personal, top);
    else if (newcomers)
        offer_newcomers(personal, top, reach);
    if (personal->n_leaders < RUNGS) { // a deeper search would need more of them
        personal->leaders = NULL;
        personal->ranking.ladder.count = 0;
    }
}

Ranker personal_ranker(Personal *personal) {
    const Model *model = personal->trained->model;
    return (Ranker){personal, model->scores_cheaply, score, search, model->ceilings ? bound : NULL};
}

void personal_predict(Personal *personal, Ids items, float *probabilities) {
    Scale clicks = {.score = personal->trained->model->click};
    Scale *scale = clicks.score ? &clicks : &personal->ranking;
    measure(personal, scale, scale->score, items, probabilities);
    for (size_t i = 0; i < items.count; i++)
        probabilities[i] =
            calibration_probability(&personal->trained->calibration, probabilities[i]);
}
