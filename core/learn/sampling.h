// Draws what training looks at: negatives, batches of pairs, and neighbours in the graph.
#pragma once

#include "core/base/arena.h"
#include "core/base/rng.h"
#include "core/data/dataset.h"
#include "core/math/loss.h"

// ---- Negatives. A Sampler never changes, so any thread may draw from it.

typedef struct {
    const Dataset *data;
    Rows liked;   // by user, ascending
    Rows ignored; // by user: shown and never liked. Empty unless impressions suffice.
} Sampler;

// Whether there are enough clicked and ignored showings to learn from and to calibrate on.
bool impressions_suffice(const Dataset *data);

Sampler sampler_new(const Dataset *data);
void sampler_clear(Sampler *sampler);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sampler, sampler_clear)

bool sampler_likes(const Sampler *sampler, Id user, Id item);

// A uniformly random item that the user does not like, or NO_ID when they like everything.
Id sampler_unliked(const Sampler *sampler, Id user, Rng *rng);

// An item that the user was shown and ignored, or NO_ID when there is none.
Id sampler_ignored(const Sampler *sampler, Id user, Rng *rng);

// ---- Batches

// Some likes of one user, given by their places in data->likes.ids.
typedef struct {
    Id user;
    uint32_t count;
    const uint32_t *places;
} Group;

// Pairs of a user and an item to score: a run for each group, with its likes and then negatives.
typedef struct {
    Targets targets;
    const Id *users; // [targets.runs]
    size_t pairs;
    const Id *runs;      // [pairs]; the run that each pair is in
    const Id *items;     // [pairs]
    const float *shares; // [pairs]; weights for tape_penalise, which sum to 1 for each like
} Batch;

// Gives each group up to `negatives` items that its user does not like, some of them ignored ones.
// With `shared`, the groups draw the same items, for a model that scores them as one product.
Batch sampler_batch(const Sampler *sampler, const Group *groups, size_t count, size_t negatives,
                    bool shared, Rng *rng, Arena *arena);

// ---- Neighbours

// Up to `most` different edges of each node. They avoid entities that lead nowhere else.
typedef struct {
    Rows nodes; // by node: the other ends
    Id *links;  // beside nodes.ids: twice the relation, plus 1 where the edge is read backward
} Neighbours;

Neighbours neighbours_sample(const Dataset *data, uint32_t most, uint64_t seed);
void neighbours_clear(Neighbours *neighbours);

static inline Id neighbours_relation(const Neighbours *neighbours, size_t place) {
    return neighbours->links[place] / 2;
}

static inline Edge neighbours_edge(const Neighbours *neighbours, size_t place) {
    Id link = neighbours->links[place];
    return (Edge){.node = neighbours->nodes.ids[place], .relation = link / 2, .backward = link % 2};
}
