// What one thread remembers from query to query, to spare itself scans of the catalogue: which
// items recent filters pass, and which items are popular. It holds nothing about any user.
#pragma once

#include <glib.h>

#include "core/base/types.h"
#include "core/rank/top.h"

enum { MEMO_FILTERS = 32, MEMO_CHARTS = 2, CHART_LENGTH = 256 };

// Memory that is reused, and grows when it must.
typedef struct {
    void *bytes;
    size_t capacity;
} Buffer;

// One filter's verdicts on one state of the catalogue. See filter.c.
typedef struct {
    Buffer key; // the filter's meaning, and the state
    size_t key_size;
    uint64_t last_used;
    Buffer bits;   // two for each node
    Buffer listed; // items that pass
    size_t n_listed;
    bool complete; // no other item does
    float share;   // of the catalogue that seems to pass
} Verdicts;

// The most popular items, best first. See popularity.c.
typedef struct {
    const void *trained; // only compared
    Time made;           // 0 before the first time
    uint64_t generation, sequence, events, items;
    size_t count;
    Scored entries[CHART_LENGTH];
} Chart;

// Zero-initialised, it is empty and ready. It serves one database.
typedef struct {
    uint64_t clock;
    Verdicts filters[MEMO_FILTERS];
    Chart charts[MEMO_CHARTS];
} Memo;

static inline void memo_clear(Memo *memo) {
    for (size_t i = 0; i < MEMO_FILTERS; i++) {
        g_free(memo->filters[i].key.bytes);
        g_free(memo->filters[i].bits.bytes);
        g_free(memo->filters[i].listed.bytes);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Memo, memo_clear)
