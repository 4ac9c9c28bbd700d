// One way to order the catalogue, in live ids: by popularity, for a person, or by likeness.
#pragma once

#include "core/rank/query.h"

// What a search may assume about its Top.
typedef struct {
    size_t depth; // about how many of the unfiltered best it takes to fill it
    bool plain;   // the mask refuses only what is seen or cannot be recommended
} Reach;

typedef struct {
    void *self;
    bool cheap; // scoring one item in fifty takes less time than a search
    // An item's score does not depend on the others that are asked for.
    void (*score)(void *self, const Id *items, size_t count, float *scores);
    // Fills an empty Top whenever enough items are allowed, with the scores that `score` gives.
    void (*search)(void *self, Top *top, Reach reach);
    // Optional. Values that the scores do not exceed, and that cost much less.
    void (*ceilings)(void *self, const Id *items, size_t count, float *ceilings);
} Ranker;

// Offers `top` these items, which its mask is known to allow.
void ranker_offer(const Ranker *ranker, Ids items, Top *top, Arena *arena);
