// Numbers the distinct ids of a batch 0, 1, 2, ... in order of first appearance. It lives in an
// arena, and its cost does not depend on the range of the ids.
#pragma once

#include "core/base/arena.h"
#include "core/base/types.h"

typedef struct {
    uint32_t count, mask;
    Id *ids;         // [count]
    uint32_t *table; // [mask + 1]; one more than a number, or 0
} Numbering;

// For up to `most` distinct ids.
static inline Numbering numbering_new(size_t most, Arena *arena) {
    size_t size = (size_t)4 << g_bit_storage(most);
    return (Numbering){.mask = (uint32_t)(size - 1),
                       .ids = arena_new(arena, Id, most),
                       .table = arena_new0(arena, uint32_t, size)};
}

static inline uint32_t *numbering_cell(const Numbering *numbering, Id id) {
    for (uint32_t at = (uint32_t)(id * UINT64_C(0x9e3779b97f4a7c15) >> 32);; at++) {
        uint32_t *cell = &numbering->table[at & numbering->mask];
        if (!*cell || numbering->ids[*cell - 1] == id)
            return cell;
    }
}

// NO_ID for an id that was not added.
static inline uint32_t numbering_find(const Numbering *numbering, Id id) {
    return *numbering_cell(numbering, id) - 1;
}

static inline uint32_t numbering_add(Numbering *numbering, Id id) {
    uint32_t *cell = numbering_cell(numbering, id);
    if (!*cell) {
        numbering->ids[numbering->count] = id;
        *cell = ++numbering->count;
    }
    return *cell - 1;
}
