// Adds up rows of sparse matrices, in several channels side by side, and finds the strongest sums.
// Each id that is met gets a slot, so the work follows what is added and not the range of the ids.
#pragma once

#include "core/base/arena.h"
#include "core/base/types.h"

typedef struct {
    uint32_t count;    // of the slots in use
    uint32_t capacity; // of each channel
    float *sums;       // [channels][capacity]
    // Both are NULL when so much is added that every id is its own slot.
    uint32_t *slots; // by id; slot 0 stands for all the ids not met, and its sums stay zero
    Id *ids;         // by slot
} Tally;

// For ids below `limit`. Up to `most` values may be added in all, and `usual` will be.
Tally tally_new(uint32_t limit, size_t channels, size_t usual, size_t most, Arena *arena);

// Adds `factor` times each value. No id occurs twice in one call.
void tally_add(Tally *tally, size_t channel, const Id *ids, const float *values, size_t count,
               float factor);

// For a tally of one channel: multiplies each sum by the scale of its id, and empties it.
void tally_scale(Tally *tally, const float *scales);
void tally_reset(Tally *tally);

static inline float *tally_sums(const Tally *tally, size_t channel) {
    return tally->sums + channel * tally->capacity;
}

static inline uint32_t tally_slot(const Tally *tally, Id id) {
    return tally->slots ? tally->slots[id] : id;
}

static inline Id tally_id(const Tally *tally, uint32_t slot) {
    return tally->slots ? tally->ids[slot] : slot;
}

typedef struct {
    size_t count;
    uint32_t *places; // ascending
    float *values;
} Strongest;

// Up to `most` of the values furthest from zero, and no zero. Values within 3% of the cut count as
// equal, and the first of them are taken.
Strongest strongest_of(const float *values, size_t count, size_t most, Arena *arena);
