// Keeps the best k of the items offered to it. Equal scores go to the lower id.
#pragma once

#include "core/base/arena.h"
#include "core/base/types.h"

typedef struct {
    Id item;
    float score;
} Scored;

static inline bool scored_beats(Scored a, Scored b) {
    return a.score > b.score || (a.score == b.score && a.item < b.item);
}

// Best first, for qsort.
int scored_compare(const void *a, const void *b);

// Says whether an item may be returned. It is asked only about items that score well enough.
typedef struct {
    bool (*allows)(const void *context, Id item); // NULL allows everything
    const void *context;
} Mask;

static inline bool mask_allows(Mask mask, Id item) {
    return !mask.allows || mask.allows(mask.context, item);
}

typedef struct {
    size_t k, count;
    Scored *heap;
    float floor; // no lower score can enter; minus infinity until it is full
    Mask mask;
} Top;

Top top_new(size_t k, Mask mask, Arena *arena);

void top_insert(Top *top, Id item, float score);

// For a caller that has asked the mask already, because that is cheaper than scoring.
void top_insert_allowed(Top *top, Id item, float score);

static inline void top_offer(Top *top, Id item, float score) {
    if (score >= top->floor)
        top_insert(top, item, score);
}

// Offers the items first, first + 1, ... with these scores.
void top_offer_all(Top *top, Id first, const float *scores, size_t count);

// Returns the top->count entries, best first. Nothing may be offered afterwards.
Scored *top_finish(Top *top);

// The same, without the scores.
Id *top_finish_ids(Top *top, Arena *arena);
