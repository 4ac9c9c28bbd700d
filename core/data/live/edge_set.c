#include "core/data/live/edge_set.h"

#include <string.h>

enum { LONGEST_RUN = 256 };

static uint64_t key_of(Edge edge) {
    return (uint64_t)edge.node << 32 | (uint64_t)edge.relation << 1 | edge.backward;
}

int edge_compare(const void *a, const void *b) {
    uint64_t left = key_of(*(const Edge *)a), right = key_of(*(const Edge *)b);
    return (left > right) - (left < right);
}

static size_t run_size(size_t count) {
    return sizeof(Run) + count * sizeof(Edge);
}

static Run *const *runs_of(const EdgeSet *set) {
    return set->n_runs > 1 ? set->runs : &set->only;
}

static Run **own_runs(EdgeSet *set, Edit *edit) {
    if (set->n_runs <= 1)
        return &set->only;
    set->runs = edit_own(edit, set->runs, set->n_runs * sizeof(Run *));
    return set->runs;
}

// The run in which the edge belongs: the last that does not start after it.
static uint32_t find_run(const EdgeSet *set, uint64_t key) {
    uint32_t low = 0, high = set->n_runs;
    if (high > 1 && key_of(set->runs[high - 1]->edges[0]) <= key)
        return high - 1; // where a new node goes
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        *(key_of(set->runs[middle]->edges[0]) <= key ? &low : &high) = middle;
    }
    return low;
}

// The place of the first edge that is not before the key.
static uint32_t find_place(const Run *run, uint64_t key) {
    uint32_t low = 0, high = run->count;
    if (high && key_of(run->edges[high - 1]) < key)
        return high;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (key_of(run->edges[middle]) < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t edge_set_run(const EdgeSet *set, size_t run, const Edge **edges) {
    if (run >= set->n_runs)
        return 0;
    *edges = runs_of(set)[run]->edges;
    return runs_of(set)[run]->count;
}

bool edge_set_has(const EdgeSet *set, Edge edge) {
    if (!set->n_runs)
        return false;
    uint64_t key = key_of(edge);
    const Run *run = runs_of(set)[find_run(set, key)];
    uint32_t place = find_place(run, key);
    return place < run->count && key_of(run->edges[place]) == key;
}

// Moves the edges of a fresh run, from `cut` on, to a new run after it.
static void split_run(EdgeSet *set, Edit *edit, uint32_t index, uint32_t cut) {
    Run *full = runs_of(set)[index];
    Run *rest = edit_alloc(edit, run_size(full->count - cut));
    rest->count = full->count - cut;
    memcpy(rest->edges, full->edges + cut, rest->count * sizeof(Edge));
    full->count = cut;

    Run **runs =
        edit_own(edit, set->n_runs > 1 ? set->runs : NULL, (set->n_runs + 1) * sizeof(Run *));
    memmove(runs + index + 1, runs + index, (set->n_runs - index) * sizeof(Run *));
    runs[index] = full;
    runs[index + 1] = rest;
    set->runs = runs;
    set->n_runs++;
}

void edge_set_add(EdgeSet *set, Edit *edit, Edge edge) {
    uint32_t index = find_run(set, key_of(edge));
    Run **runs = own_runs(set, edit);
    Run *run = edit_own(edit, runs[index], run_size(runs[index] ? runs[index]->count + 1 : 1));
    runs[index] = run;
    set->n_runs = MAX(set->n_runs, 1);
    set->degree++;

    uint32_t place = find_place(run, key_of(edge));
    memmove(run->edges + place + 1, run->edges + place, (run->count++ - place) * sizeof edge);
    run->edges[place] = edge;
    // New nodes have the highest ids, so a hub mostly grows at its end, and its runs can stay full.
    bool at_end = index == set->n_runs - 1 && place == LONGEST_RUN;
    if (run->count > LONGEST_RUN)
        split_run(set, edit, index, at_end ? LONGEST_RUN : LONGEST_RUN / 2);
}

void edge_set_add_all(EdgeSet *set, Edit *edit, const Edge *edges, size_t count) {
    if (count && set->n_runs <= 1) // makes room once
        set->only = edit_own(edit, set->only, run_size(MIN(set->degree + count, LONGEST_RUN)));
    for (size_t i = 0; i < count; i++)
        edge_set_add(set, edit, edges[i]);
}

void edge_set_remove(EdgeSet *set, Edit *edit, Edge edge) {
    uint32_t index = find_run(set, key_of(edge));
    Run **runs = own_runs(set, edit);
    set->degree--;
    if (runs[index]->count > 1) {
        Run *run = runs[index] = edit_own(edit, runs[index], run_size(runs[index]->count));
        uint32_t place = find_place(run, key_of(edge));
        memmove(run->edges + place, run->edges + place + 1, (--run->count - place) * sizeof edge);
        return;
    }
    edit_drop(edit, runs[index]);
    memmove(runs + index, runs + index + 1, (--set->n_runs - index) * sizeof(Run *));
    if (set->n_runs == 0) {
        set->only = NULL;
    } else if (set->n_runs == 1) {
        set->only = runs[0];
        edit_drop(edit, runs);
    }
}

void edge_set_drop(const EdgeSet *set, Edit *edit) {
    for (uint32_t run = 0; run < set->n_runs; run++)
        edit_drop(edit, runs_of(set)[run]);
    if (set->n_runs > 1)
        edit_drop(edit, set->runs);
}
