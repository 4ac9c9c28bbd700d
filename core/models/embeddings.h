// What lightkgcn, kgcn and gacn have in common: a vector for each user, node and relation, and a
// fixed sample of each node's neighbours. The same struct trains and serves.
#pragma once

#include "core/learn/network.h"
#include "core/models/fold_in.h"
#include "core/models/supply.h"

enum { MAX_HOPS = 3, MAX_NEIGHBOURS = 64 };

// dimensions, neighbours, hops, graph_penalty and attention_penalty.
extern const Option EMBEDDING_OPTIONS[];

typedef struct {
    size_t size, hops, most_neighbours;
    uint32_t n_items;
    float graph_penalty, attention_penalty;
    Parameter users, nodes, relations;
    Neighbours neighbours; // owned while training, borrowed for serving
} Embeddings;

size_t embeddings_bytes(const Dataset *data, const Options *options);

// Also settles the options of training that suit all three models. `relations` is false for a model
// that does not tell them apart.
Embeddings embeddings_create(const Lesson *lesson, Parameters *parameters, bool relations);
Embeddings embeddings_open(const Setting *setting, Shelf *shelf, bool relations);

// Adds the sample, and returns the new array "typical_user": the mean over all likes.
const float *embeddings_freeze(const Embeddings *embeddings, const Dataset *learnt, Arrays *arrays);

// Penalises the users of a batch and the relations. Returns the users' vectors, padded with zeros
// to [rows][size].
Tensor *embeddings_users(const Embeddings *embeddings, Tape *tape, const Batch *batch, size_t rows);

// Penalises an item, and more lightly its neighbours.
void embeddings_penalise(const Embeddings *embeddings, Tensor *nodes, Id item, float share);

// Finds paths from a person's likes to an item through its sampled neighbours.
typedef struct Explainer Explainer;
Explainer *explainer_new(const Embeddings *embeddings, Likes likes, Arena *arena);

// `weights` are beside the item's neighbours. Gives one reason for each, strongest first.
size_t explainer_reasons(const Explainer *explainer, Id item, const float *weights, Reason *reasons,
                         size_t most);
