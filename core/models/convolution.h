// What kgcn and gacn share. Each of H layers computes, over an item's tree of sampled neighbours,
//
//     x ← act((x + Σ w·x_e)·W + b)        ReLU inside, tanh last
//
// and the score is the dot product of the root's x with the user's vector. A Variant says how the
// attention w comes about, and what that user's vector is.
//
// This is no dot product with a fixed item vector. A search therefore shortlists by the x of a
// typical user, and scores the shortlist exactly.
#pragma once

#include "core/models/embeddings.h"

typedef struct Convolution Convolution;

// The edges of one level of the trees.
typedef struct {
    size_t count;
    const Id *runs; // whose tree each is in: a row of `users`
    const Id *nodes, *relations;
} Level;

typedef struct {
    bool uses_relations;
    // Optional. Fills net->own.
    void (*supply)(Convolution *net, Supply supply, const Options *options);
    // The logits [level->count][1] whose softmax is the attention.
    Tensor *(*attend)(const Convolution *net, Tape *tape, Tensor *users, const Level *level);
    // Optional. The user's vector for each item x, [x->rows][size].
    Tensor *(*encode)(const Convolution *net, Tape *tape, Tensor *users, const Id *runs, Tensor *x);
} Variant;

// How a layer joins a node and its neighbours: as above, each through a W of its own, or not at
// all.
typedef enum { AGGREGATE_SUM, AGGREGATE_CONCAT, AGGREGATE_NEIGHBOURS } Aggregator;
extern const char *const AGGREGATOR_NAMES[];

enum { MAX_OWN_PARAMETERS = 5 };

struct Convolution {
    const Variant *variant;
    Embeddings embeddings;
    float pace; // of the layers
    Aggregator aggregator;
    Parameter weights[MAX_HOPS], biases[MAX_HOPS];
    Parameter self_weights[MAX_HOPS]; // with AGGREGATE_CONCAT
    Parameter own[MAX_OWN_PARAMETERS];
};

// The rows that the models' own tables start with.
// clang-format off
#define CONVOLUTION_OPTIONS(pace)                                                                  \
    {"dimensions", OPTION_INTEGER, 32, 1, 512, "Size of every vector", NULL},                      \
    {"aggregator", OPTION_CHOICE, AGGREGATE_SUM, 0, 0,                                             \
     "How a layer joins a node with the sum of its neighbours", AGGREGATOR_NAMES},                 \
    {"layer_pace", OPTION_REAL, pace, 1e-6, 1,                                                     \
     "Learning rate of the layers, relative to that of the vectors", NULL},                        \
    {"shortlist", OPTION_INTEGER, 100, 0, 1e9,                                                     \
     "Items beyond those asked for that a search scores exactly", NULL}
// clang-format on

void *convolution_create(const Variant *variant, const Lesson *lesson, Parameters *parameters,
                         Plan *plan);
void convolution_destroy(void *context);
Tensor *convolution_score_batch(const void *context, Tape *tape, const Batch *batch);
void convolution_freeze(void *context, const Dataset *learnt, Pool *pool, Arrays *arrays);

#define CONVOLUTION_NETWORK                                                                        \
    .destroy = convolution_destroy, .score = convolution_score_batch, .freeze = convolution_freeze

void *convolution_open(const Variant *variant, const Setting *setting, Shelf *shelf);
void convolution_close(void *scorer);
void *convolution_prepare(const void *context, const Taste *taste, Arena *arena);
void convolution_score(void *context, const Id *items, size_t count, float *scores, Arena *arena);
void convolution_search(void *context, Top *top, Arena *arena);
size_t convolution_explain(void *context, Id item, Reason *reasons, size_t most, Arena *arena);
const float *convolution_item_vectors(const void *context, size_t *size);

#define CONVOLUTION_MODEL                                                                          \
    .scores_cold_items = true, .bytes_needed = embeddings_bytes, NETWORK_LEARNING,                 \
    .close = convolution_close, .prepare = convolution_prepare, .score = convolution_score,        \
    .search = convolution_search, .explain = convolution_explain,                                  \
    .item_vectors = convolution_item_vectors
