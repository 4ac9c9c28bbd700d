#include "core/math/tally.h"

#include <string.h>

// Giving ids their slots pays only while most of them are never met.
enum { SPARSE_RATIO = 8 };

// Magnitudes are told apart by their exponent and the first bits of their mantissa.
enum { GRADE_SHIFT = 18, GRADES = 768 };

Tally tally_new(uint32_t limit, size_t channels, size_t usual, size_t most, Arena *arena) {
    Tally tally = {.count = limit, .capacity = limit};
    if (usual * SPARSE_RATIO < limit) {
        tally.count = 1;
        tally.capacity = (uint32_t)MIN(most, limit) + 1;
        tally.slots = arena_new0(arena, uint32_t, limit);
        tally.ids = arena_new(arena, Id, tally.capacity);
        tally.ids[0] = NO_ID;
    }
    tally.sums = arena_new0(arena, float, channels *tally.capacity);
    return tally;
}

void tally_add(Tally *tally, size_t channel, const Id *ids, const float *values, size_t count,
               float factor) {
    float *restrict sums = tally_sums(tally, channel);
    if (!tally->slots) {
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            sums[ids[i]] += factor * values[i];
        return;
    }
    uint32_t *restrict slots = tally->slots, used = tally->count;
    for (size_t i = 0; i < count; i++) {
        // Without a branch, which would be a coin toss.
        uint32_t known = slots[ids[i]], fresh = known == 0, slot = known + (used & -fresh);
        used += fresh;
        slots[ids[i]] = slot;
        tally->ids[slot] = ids[i];
        sums[slot] += factor * values[i];
    }
    tally->count = used;
}

void tally_scale(Tally *tally, const float *scales) {
    if (!tally->slots) {
        for (uint32_t slot = 0; slot < tally->count; slot++)
            tally->sums[slot] *= scales[slot];
        return;
    }
    for (uint32_t slot = 1; slot < tally->count; slot++)
        tally->sums[slot] *= scales[tally->ids[slot]];
}

void tally_reset(Tally *tally) {
    memset(tally->sums, 0, tally->count * sizeof(float));
    if (!tally->slots)
        return;
    for (uint32_t slot = 1; slot < tally->count; slot++)
        tally->slots[tally->ids[slot]] = 0;
    tally->count = 1;
}

static int32_t grade_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (int32_t)((bits & INT32_MAX) >> GRADE_SHIFT);
}

size_t strongest_places(const float *values, size_t count, size_t most, uint32_t *places) {
    int32_t highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = MAX(highest, grade_of(values[i]));

    // What is 16 million times weaker than the strongest value is left out like a zero.
    int32_t lowest = MAX(highest - GRADES + 1, 1), cut = lowest;
    size_t room_at_cut = most;
    if (count > most) {
        // Zeros are common, and are spread over several counters so that none is a bottleneck.
        enum { SPARE = 8 };
        uint32_t sizes[GRADES + SPARE] = {0};
        for (size_t i = 0; i < count; i++)
            sizes[MAX(grade_of(values[i]) - lowest + SPARE, (int32_t)(i % SPARE))]++;
        for (cut = highest; cut > lowest && sizes[cut - lowest + SPARE] < room_at_cut; cut--)
            room_at_cut -= sizes[cut - lowest + SPARE];
        cut = MAX(cut, lowest);
    }

    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t grade = grade_of(values[i]);
        places[found] = (uint32_t)i;
        found += grade > cut;
        if (G_UNLIKELY(grade == cut) && room_at_cut) {
            room_at_cut--;
            found++;
        }
    }
    return found;
}
