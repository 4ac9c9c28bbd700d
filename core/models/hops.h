// The linear hops of lightkgcn in the two forms that make them cheap: a grid of numbers for
// training, and a bounded dot product for searching. lightkgcn.c has the equations.
#pragma once

#include "core/models/embeddings.h"

typedef struct {
    Embeddings embeddings;
    float *factors; // c beside the sample, less any part that depends on the user
} Hops;

static inline float hops_alpha(const Hops *hops) {
    return 1 / (float)(hops->embeddings.hops + 1);
}

// The scores of a batch, with its penalties. `user_factors` are the users' parts of c, by run.
Tensor *hops_score_batch(const Hops *hops, Tape *tape, const Batch *batch,
                         const float *user_factors);

// exp(u·r) by relation, up to a common factor.
float *hops_appeals(const Hops *hops, const float *user, Arena *arena);

// Sets w(node, e) for each neighbour, and returns their number.
size_t hops_attend(const Hops *hops, const float *appeals, Id node, float *weights);

// Under one user's attention, an item with its neighbourhood is a single vector. The score that any
// other user u gives it is within hops_reach(u) · radius of u·vector, if their c is the same.
typedef struct {
    float *vectors; // [n_items][size]
    float *radii;   // [n_items]
} Outlook;

Outlook outlook_new(const Hops *hops, const float *viewer, float user_factor);
void outlook_clear(Outlook *outlook);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outlook, outlook_clear)

float hops_reach(const Hops *hops, const float *user, const float *viewer, Arena *arena);
