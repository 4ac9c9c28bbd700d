// Adds up scores by item, for the few items that a query meets.
#pragma once

#include "core/rank/key_table.h"
#include "core/rank/top.h"

typedef struct {
    size_t count;
    Scored *all;     // in the order in which they were met
    KeyTable places; // by item: one more than its place in `all`
} Sums;

// For up to `most` different items.
static inline Sums sums_new(size_t most, Arena *arena) {
    return (Sums){.all = arena_new(arena, Scored, most), .places.arena = arena};
}

static inline void sums_add(Sums *sums, Id item, float score) {
    uint32_t *place = key_table_at(&sums->places, item);
    if (!*place) {
        sums->all[sums->count] = (Scored){item, 0};
        *place = (uint32_t)++sums->count;
    }
    sums->all[*place - 1].score += score;
}

static inline float sums_get(const Sums *sums, Id item) {
    uint32_t place = key_table_get(&sums->places, item);
    return place ? sums->all[place - 1].score : 0;
}
