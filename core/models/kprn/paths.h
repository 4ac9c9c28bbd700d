// Samples the paths that lead from a person to an item: the halves from both ends meet in the
// middle.
#pragma once

#include "core/models/kprn/reach.h"

typedef struct {
    uint32_t length;
    Id vertices[MAX_PATH_NODES]; // from the person to the item
    Id links[MAX_PATH_NODES];    // from each vertex to the next; LINK_NONE at the item
    float weight;                // the count of all the paths that this one was sampled for
} Path;

// Writes up to `most` different paths, drawn in proportion to their counts, and returns how many.
// Their weights add up to an unbiased estimate of the count of all paths. No path repeats a vertex,
// so none uses the person's own like of `item`. For an item that they do like, it is quicker to
// have made the reach without it.
size_t reach_sample(const Reach *reach, Id item, size_t most, Path *paths, Rng *rng, Arena *arena);
