// The parameters of `kprn` and its forward pass, which learning and serving share.
#pragma once

#include "core/models/kprn/paths.h"
#include "core/models/options.h"
#include "core/models/supply.h"

// What is known of a pair beside its paths. The first two make the floor, and the others sharpen.
// An item's fame is the logarithm of one more than its other fans.
enum { NO_PATH, NO_PATH_FAME, LOG_COUNT, FAME, N_FACTS };

// As many paths are scored together as stay in the cache.
enum { PATHS_AT_ONCE = 512 };

typedef struct {
    Parameter users, entities, types, links;
    Lstm lstm;
    Parameter dense, dense_bias, output, output_bias, facts;

    const Options *options;
    size_t n_paths, shortlist;
    float gamma;
    bool link_vectors, sharpen;

    Web web;
    Id *node_types;
} Kprn;

Kprn *kprn_new(Supply supply, const Options *options, uint32_t n_users, uint32_t n_nodes,
               uint32_t n_relations);
void kprn_free(void *state);

// Sets what the paths run through, and borrows it. Later calls must bring the same graph.
void kprn_walk_on(Kprn *kprn, Rows likes, Rows fans, Graph graph);

// Outside training each draw is seeded by what it is for, so an item's score never varies.
Rng kprn_rng(Tape *tape, Id purpose);

// Pairs of a person and an item, each with its paths.
typedef struct {
    size_t pairs, most_paths; // the second is for one pair
    uint32_t *start;          // [pairs + 1]
    Path *paths;
    float *weights; // beside `paths`; their shares of the sum, once scored
    Tensor *facts;  // [pairs][N_FACTS]
} Bundle;

// Empty, with room for `pairs`.
Bundle bundle_new(Tape *tape, size_t pairs, size_t most_paths);
void bundle_add(Bundle *bundle, const Kprn *kprn, Tape *tape, const Reach *reach, Id item);

// [pairs][1]. `penalty` is that of one entity on one path.
Tensor *bundle_score(const Bundle *bundle, const Kprn *kprn, Tape *tape, float penalty);
