// The edges of one node: a sorted set, cut into runs so that a write to a hub copies one run and
// the list of runs. Zero-initialised, it is empty.
#pragma once

#include "core/data/live/edit.h"

typedef struct {
    uint32_t count;
    Edge edges[];
} Run;

typedef struct {
    union {
        Run *only;  // of one run or none, as nearly every node has
        Run **runs; // of more
    };
    uint32_t n_runs, degree;
} EdgeSet;

// Orders by the other end, then by relation. Suits qsort and bsearch.
int edge_compare(const void *a, const void *b);

size_t edge_set_run(const EdgeSet *set, size_t run, const Edge **edges);
bool edge_set_has(const EdgeSet *set, Edge edge);

// The edge must be absent from the set to be added, and present to be removed.
void edge_set_add(EdgeSet *set, Edit *edit, Edge edge);
void edge_set_add_all(EdgeSet *set, Edit *edit, const Edge *edges, size_t count);
void edge_set_remove(EdgeSet *set, Edit *edit, Edge edge);
void edge_set_drop(const EdgeSet *set, Edit *edit);
