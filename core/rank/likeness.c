#include "core/rank/likeness.h"

#include <math.h>

#include "core/math/vector.h"
#include "core/rank/personal.h"
#include "core/rank/popularity.h"
#include "core/rank/sums.h"
#include "core/rank/support.h"

enum { SWEEP_BUDGET = 4096, SPARE_PROPOSALS = 32 };

// Shared fans have the weight 1. Popularity only settles what the rest leaves equal.
static const float GRAPH_WEIGHT = 0.3F, VECTOR_WEIGHT = 0.3F, POPULARITY_WEIGHT = 0.01F;

typedef struct {
    const Desk *desk;
    const Stranger *stranger;
    Ids seeds;
    const Neighbourhood *near;
    float total_affinity;
    Sums companions; // of the seeds, with their mean strength

    size_t size;
    const float *vectors; // NULL unless the model has some, and knows a seed
    float *direction;     // of the seeds, of length 1
} Likeness;

static void add_companions(Likeness *likeness, const Query *query, Id seed) {
    const Trained *trained = likeness->desk->trained;
    const Rows *rows = &trained->companions;
    for (size_t i = rows->start[seed]; i < rows->start[seed + 1]; i++) {
        if (query->stranger && !is_supported(likeness->desk, query, seed, rows->ids[i]))
            continue;
        sums_add(&likeness->companions, trained->node_ids[rows->ids[i]],
                 trained->companion_strengths[i] / (float)likeness->seeds.count);
    }
}

static void add_direction(Likeness *likeness, const Id *seeds, size_t count) {
    const Trained *trained = likeness->desk->trained;
    likeness->vectors = trained->model->item_vectors(trained->scorer, &likeness->size);
    if (!likeness->vectors)
        return;
    size_t size = likeness->size;
    float *direction = likeness->direction = arena_new0(likeness->desk->arena, float, size);
    for (size_t i = 0; i < count; i++) {
        const float *vector = likeness->vectors + seeds[i] * size;
        vector_add(direction, vector_inverse_length(vector, size), vector, size);
    }
    vector_scale(direction, vector_inverse_length(direction, size), size);
}

static void consult_model(Likeness *likeness, const Query *query) {
    const Trained *trained = likeness->desk->trained;
    Id *seeds = arena_new(likeness->desk->arena, Id, likeness->seeds.count);
    size_t count = 0, n_companions = 0;
    for (size_t i = 0; i < likeness->seeds.count; i++) {
        seeds[count] = consulted_item(trained, likeness->stranger, likeness->seeds.ids[i]);
        if (seeds[count] != NO_ID)
            n_companions += rows_length(&trained->companions, seeds[count++]);
    }
    likeness->companions = sums_new(n_companions, likeness->desk->arena);
    for (size_t i = 0; i < count; i++)
        add_companions(likeness, query, seeds[i]);
    if (count && trained->model->item_vectors)
        add_direction(likeness, seeds, count);
}

// A newcomer has no vector, so the graph speaks for it a second time.
static float closeness(const Likeness *likeness, Id item, float by_graph) {
    Id dense = consulted_item(likeness->desk->trained, likeness->stranger, item);
    if (dense == NO_ID)
        return by_graph;
    const float *vector = likeness->vectors + dense * likeness->size;
    return vector_dot(vector, likeness->direction, likeness->size) *
           vector_inverse_length(vector, likeness->size);
}

static void score(void *self, const Id *items, size_t count, float *scores) {
    const Likeness *likeness = self;
    for (size_t i = 0; i < count; i++) {
        float affinity = neighbourhood_affinity(likeness->near, items[i]);
        float by_graph =
            affinity > 0 ? sqrtf(affinity / MAX(affinity, likeness->total_affinity)) : 0;
        float fans = (float)view_popularity(likeness->desk->view, items[i]);
        scores[i] = GRAPH_WEIGHT * by_graph + POPULARITY_WEIGHT * fans / (fans + 10) +
                    sums_get(&likeness->companions, items[i]);
        if (likeness->vectors)
            scores[i] += VECTOR_WEIGHT * closeness(likeness, items[i], by_graph);
    }
}

typedef struct {
    Id *items;
    KeyTable known;
} Proposals;

static void propose(Proposals *proposals, Id item) {
    if (key_table_add(&proposals->known, item))
        proposals->items[proposals->known.count - 1] = item;
}

// What the model would recommend to someone who likes the seeds.
static void propose_by_model(const Likeness *likeness, size_t most, Mask mask,
                             Proposals *proposals) {
    Query query = {.user = NO_ID,
                   .history = likeness->seeds,
                   .include_seen = true,
                   .stranger = likeness->stranger};
    Person fan = person_new(likeness->desk, &query);
    Scored *found;
    size_t count = personal_search_familiar(personal_new(&fan), most, mask, &found);
    for (size_t i = 0; i < count; i++)
        propose(proposals, found[i].item);
}

static void search(void *self, Top *top, Reach reach) {
    const Likeness *likeness = self;
    Arena *arena = likeness->desk->arena;
    size_t most = top->k + SPARE_PROPOSALS;
    Proposals proposals = {arena_new(arena, Id, likeness->companions.count + 2 * most + top->k),
                           {.arena = arena}};
    for (size_t i = 0; i < likeness->companions.count; i++)
        if (mask_allows(top->mask, likeness->companions.all[i].item))
            propose(&proposals, likeness->companions.all[i].item);
    Ids near = neighbourhood_sweep(
        likeness->near, (Sweep){.mask = top->mask, .budget = SWEEP_BUDGET, .most = most});
    for (size_t i = 0; i < near.count; i++)
        propose(&proposals, near.ids[i]);
    if (likeness->vectors)
        propose_by_model(likeness, most, top->mask, &proposals);
    if (proposals.known.count < top->k) {
        Ranker popular = popularity_ranker(likeness->desk);
        Top rest = top_new(top->k, top->mask, arena);
        popular.search(popular.self, &rest, reach);
        for (size_t i = 0; i < rest.count; i++)
            propose(&proposals, rest.heap[i].item);
    }
    ranker_offer(&(Ranker){.self = self, .score = score},
                 (Ids){proposals.known.count, proposals.items}, top, arena);
}

Ranker likeness_ranker(const Desk *desk, const Query *query, Ids seeds, const Neighbourhood *near) {
    Likeness *likeness = arena_new(desk->arena, Likeness, 1);
    *likeness = (Likeness){.desk = desk,
                           .stranger = query->stranger,
                           .seeds = seeds,
                           .near = near,
                           .total_affinity = neighbourhood_total(near)};
    if (desk->trained)
        consult_model(likeness, query);
    return (Ranker){.self = likeness, .score = score, .search = search};
}
