// How the figures that sum over all histories have changed, gathered apart from the View so that
// counting an old history out and its successor in writes only to the items that differ.
#pragma once

#include "core/data/live/state.h"

// Sums wrap, so a fall is a large rise. Zero-initialised, it has counted nothing.
typedef struct {
    Audience *audiences; // by node
    bool *is_touched;
    Id *touched;
    Id n_touched, capacity;
    uint64_t users, events, impressions, ratings[RATING_SCALES];
} Census;

typedef enum { COUNT_OUT = -1, COUNT_IN = 1 } Direction;

void census_count(Census *census, const View *view, const History *history, Direction direction,
                  Arena *scratch);

// Moves the counts of `other` into `census`.
void census_absorb(Census *census, Census *other, const View *view);

// Adds the changes to the View, and starts from nothing again. Appends to `nodes` (of Id) those
// whose number of events changed. `misjudged` says that some were counted on another rating scale.
void census_apply(Census *census, View *view, Edit *edit, bool misjudged, GArray *nodes,
                  Arena *scratch);

void census_reset(Census *census);
void census_clear(Census *census);
