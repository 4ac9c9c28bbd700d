#include "core/math/tally.h"

#include <math.h>

#include "core/math/vector.h"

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

// Reading a few sums before writing any spares the processor its guess at whether they overlap.
INLINE void add_in_place(float *sums, const Id *ids, const float *values, size_t count,
                         float factor) {
    enum { AT_ONCE = 8 };
    size_t i = 0;
    for (; i + AT_ONCE <= count; i += AT_ONCE) {
        float added[AT_ONCE];
        for (size_t k = 0; k < AT_ONCE; k++)
            added[k] = sums[ids[i + k]] + factor * values[i + k];
        for (size_t k = 0; k < AT_ONCE; k++)
            sums[ids[i + k]] = added[k];
    }
    for (; i < count; i++)
        sums[ids[i]] += factor * values[i];
}

void tally_add(Tally *tally, size_t channel, const Id *ids, const float *values, size_t count,
               float factor) {
    float *restrict sums = tally_sums(tally, channel);
    if (!tally->slots) {
        add_in_place(sums, ids, values, count, factor);
        return;
    }
    uint32_t *restrict slots = tally->slots, used = tally->count;
    // Each turn below waits for the one before, so all their misses are started here.
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&slots[ids[i]]);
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

VECTORISED void tally_scale(Tally *tally, const float *scales) {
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

INLINE int32_t grade_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (int32_t)((bits & INT32_MAX) >> GRADE_SHIFT);
}

// The grade of the `most`-th strongest value, and how many of that grade are among the strongest.
typedef struct {
    int32_t grade;
    size_t room;
} Cut;

// What is 16 million times weaker than the strongest value falls below any cut, like a zero.
INLINE Cut find_cut(const float *values, size_t count, size_t most) {
    int32_t highest = 1;
    for (size_t i = 0; i < count; i++)
        highest = MAX(highest, grade_of(values[i]));
    int32_t lowest = MAX(highest - GRADES + 1, 1);
    if (count <= most)
        return (Cut){lowest, most};

    // Zeros are common, and are spread over several counters so that none is a bottleneck.
    enum { SPARE = 8 };
    uint32_t sizes[SPARE + GRADES] = {0};
    for (size_t i = 0; i < count; i++)
        sizes[MAX(SPARE + grade_of(values[i]) - lowest, (int32_t)(i % SPARE))]++;
    Cut cut = {highest, most};
    for (; cut.grade > lowest && sizes[SPARE + cut.grade - lowest] < cut.room; cut.grade--)
        cut.room -= sizes[SPARE + cut.grade - lowest];
    return cut;
}

// Notes the values that may be among the strongest, and their places. The values are dealt into
// twice `most` groups, and the cut among the groups' strongest is no higher than the true one.
INLINE size_t sift(const float *values, size_t count, size_t most, float *kept, uint32_t *places) {
    enum { BLOCK = 32 };
    size_t groups = (2 * most / BLOCK + 1) * BLOCK;
    int32_t least = 1;
    if (count >= 2 * groups) {
        memset(kept, 0, groups * sizeof *kept);
        for (size_t first = 0; first + groups <= count; first += groups)
            for (size_t i = 0; i < groups; i++)
                kept[i] = MAX(kept[i], fabsf(values[first + i]));
        least = find_cut(kept, groups, most).grade;
    }
    size_t found = 0;
    for (size_t first = 0; first < count; first += BLOCK) {
        size_t size = MIN(BLOCK, count - first);
        uint32_t passing = 0;
        for (uint32_t i = 0; i < size; i++)
            passing |= (uint32_t)(grade_of(values[first + i]) >= least) << i;
        for (; passing; passing &= passing - 1) {
            places[found] = (uint32_t)first + (uint32_t)__builtin_ctz(passing);
            kept[found] = values[places[found]];
            found++;
        }
    }
    return found;
}

VECTORISED Strongest strongest_of(const float *values, size_t count, size_t most, Arena *arena) {
    Strongest strongest = {0, arena_new(arena, uint32_t, count), arena_new(arena, float, count)};
    size_t sifted = sift(values, count, most, strongest.values, strongest.places), found = 0;
    Cut cut = find_cut(strongest.values, sifted, most);
    for (size_t i = 0; i < sifted; i++) {
        int32_t grade = grade_of(strongest.values[i]);
        bool at_cut = (grade == cut.grade) & (cut.room > 0);
        strongest.places[found] = strongest.places[i];
        strongest.values[found] = strongest.values[i];
        found += (grade > cut.grade) | at_cut;
        cut.room -= at_cut;
    }
    strongest.count = found;
    return strongest;
}
