// What the live graph ties to a few items: a person's latest likes, or the seeds of a similarity
// query. Every function here does bounded work, whatever the degrees of the nodes.
#pragma once

#include "core/rank/key_table.h"
#include "core/rank/query.h"

// No more of an item's edges are read.
enum { MOST_EDGES_READ = 256 };

// A node next to one or more of the items.
typedef struct {
    Id from;        // the last of them that can be recommended, or NO_ID
    Edge edge;      // leads from there to the node
    uint32_t count; // of the items next to it
    uint32_t degree;
} Tie;

typedef struct {
    const View *view;
    Arena *arena;
    Tie *ties;
    KeyTable places; // by node: one more than its place in `ties`
} Neighbourhood;

// `items` has no repeats.
Neighbourhood *neighbourhood_new(const Desk *desk, Ids items);

// NULL when the node is next to none of the items.
static inline const Tie *neighbourhood_tie(const Neighbourhood *near, Id node) {
    uint32_t place = key_table_get(&near->places, node);
    return place ? &near->ties[place - 1] : NULL;
}

// Adds up, over an item's neighbours, the share of each one's edges that lead to the given items.
// Someone who likes three of a director's six films has an affinity of 0.5 to the other three.
float neighbourhood_affinity(const Neighbourhood *near, Id item);

// The affinity of an item that had every neighbour.
float neighbourhood_total(const Neighbourhood *near);

typedef struct {
    Mask mask;
    float least;   // affinity that is of any interest
    size_t budget; // of edges to follow: from the strongest ties, and to a hub's newest nodes
    size_t most;
} Sweep;

// Allowed items that seem to have the highest affinity, best first.
Ids neighbourhood_sweep(const Neighbourhood *near, Sweep sweep);
