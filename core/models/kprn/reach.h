// Half paths, which grow a step at a time from a person or an item. Where a level of them would be
// too large it is thinned out, and what remains counts for more.
#pragma once

#include "core/base/arena.h"
#include "core/base/rng.h"
#include "core/models/kprn/web.h"

enum { MOST_LEVELS = MAX_PATH_NODES / 2 + 1 };

// The last step of a half path.
typedef struct {
    Id vertex, link; // the link leads here from the parent
    uint32_t parent; // in the level before
    float weight;    // with the damping of the vertices before this one
} Half;

// The halves that have the same number of steps.
typedef struct {
    uint32_t count;
    Half *halves;
} Level;

// The halves of one level that end at the same vertex.
typedef struct {
    Id vertex;     // NO_ID in a free slot
    uint32_t last; // the rest follow through Junctions.earlier
    uint32_t count;
    float weight;
} Junction;

typedef struct {
    uint32_t mask;
    Junction *slots;
    uint32_t *earlier; // by half; NO_ID after the first
} Junctions;

// The halves that start at one person.
typedef struct {
    const Web *web;
    Id user, person, without; // `person` is the user's vertex
    Likes likes;
    Level levels[MOST_LEVELS]; // level 0 is the person alone
    Junctions junctions[MOST_LEVELS];
} Reach;

// Paths leave the person through `likes` alone, and never through `without`, which may be NO_ID.
Reach *reach_new(const Web *web, Id user, Likes likes, Id without, Rng *rng, Arena *arena);

// How many users like the item, apart from this person.
uint32_t reach_other_fans(const Reach *reach, Id item);

// Adds an estimate of the count of paths to every item at once to counts[n_items].
void reach_spread(const Reach *reach, float *counts, Rng *rng, Arena *arena);

// The empty half, from which those of an item or a person grow.
Level level_of_one(Id vertex, Arena *arena);

// Adds a step to every half of levels[depth], and makes `budget` new halves at the most.
Level reach_grow(const Reach *reach, const Level *levels, uint32_t depth, bool from_item,
                 uint32_t budget, Rng *rng, Arena *arena);

// The slot that holds `vertex`, or the free one where it belongs.
static inline Junction *junction_at(const Junctions *junctions, Id vertex) {
    uint32_t slot = (vertex * 0x9e3779b1U) & junctions->mask;
    while (junctions->slots[slot].vertex != vertex && junctions->slots[slot].vertex != NO_ID)
        slot = (slot + 1) & junctions->mask;
    return &junctions->slots[slot];
}

// Of a path's steps, the person's half takes the odd one.
static inline uint32_t person_steps(uint32_t path_nodes) {
    return path_nodes / 2;
}
