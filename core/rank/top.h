// Keeps the best k of the items offered to it. Equal scores go to the lower id.
#pragma once

#include "core/base/arena.h"
#include "core/base/types.h"

typedef struct {
    Id item;
    float score;
} Scored;

// Says whether an item may be returned. It is asked only about items that score well enough.
typedef struct {
    bool (*allows)(const void *context, Id item); // NULL allows everything
    const void *context;
} Mask;

typedef struct {
    size_t k, count;
    Scored *heap;
    float floor; // no lower score can enter; minus infinity until it is full
    Mask mask;
} Top;

Top top_new(size_t k, Mask mask, Arena *arena);

void top_insert(Top *top, Id item, float score);

static inline void top_offer(Top *top, Id item, float score) {
    if (score >= top->floor)
        top_insert(top, item, score);
}

// Offers the items first, first + 1, ... with these scores.
void top_offer_all(Top *top, Id first, const float *scores, size_t count);

// Returns the top->count entries, best first. Nothing may be offered afterwards.
Scored *top_finish(Top *top);
