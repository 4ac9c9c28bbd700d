// How the figures that sum over all histories have changed, gathered apart from the View so that
// counting an old history out and its successor in writes only to the items that differ.
#pragma once

#include "core/data/live/state.h"

// Sums wrap, so a fall is a large rise. Zero-initialised, it has counted nothing.
typedef struct {
    Audience *audiences; // by node
    uint8_t *marks;      // by node
    Id *touched;
    Id n_touched, capacity;
    bool has_doubts;
    uint64_t users, events, impressions, ratings[RATING_SCALES];
} Census;

typedef enum { COUNT_OUT = -1, COUNT_IN = 1 } Direction;

void census_count(Census *census, const View *view, const History *history, Direction direction,
                  Arena *scratch);

// As counting `held` out and `joined` in, but a few events cost little however many are held.
void census_count_added(Census *census, const View *view, const History *held, const History *added,
                        const History *joined, Arena *scratch);

// These have likers counted afresh by census_apply. The first comes before `alias` gets a new
// owner, which may be itself. The second is for counts that were made on another rating scale.
void census_move_alias(Census *census, const View *view, Id alias, Id owner);
void census_doubt_all(Census *census, const View *view);

// Moves the counts of `other`, but not its doubts, into `census`.
void census_absorb(Census *census, Census *other, const View *view);

// Adds the changes to the View, and starts from nothing again. Appends to `nodes` (of Id) those
// whose number of events changed.
void census_apply(Census *census, View *view, Edit *edit, GArray *nodes, Arena *scratch);

void census_reset(Census *census);
void census_clear(Census *census);
