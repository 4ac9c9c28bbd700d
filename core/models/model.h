// The descriptor of a model. A model is one file that fills one in, and one row of list.c.
// Everything here is in dense ids.
#pragma once

#include "core/base/arena.h"
#include "core/base/pool.h"
#include "core/data/dataset.h"
#include "core/learn/watch.h"
#include "core/models/arrays.h"
#include "core/models/options.h"
#include "core/rank/top.h"

typedef struct Model Model;
typedef struct Network Network; // how a model learns by gradient descent: core/learn/network.h

// What a model learns from. It outlives the student.
typedef struct {
    const Model *model;
    const Dataset *all;
    const Dataset *train;      // `all` without the validation likes
    const Dataset *validation; // those likes alone; there may be none
    Options *options;          // the model settles the automatic ones
    Pool *pool;
    Watch *watch;
} Lesson;

// What every scorer may rely on, beside its own arrays. It outlives the scorer.
typedef struct {
    const Options *options;
    uint32_t n_users, n_items, n_nodes, n_relations;
    Rows likes, fans;        // as in the dataset that was learnt, less erased users
    const float *popularity; // [n_items]; users per item, favouring recent ones
} Setting;

// The person whom a request is for.
typedef struct {
    Id user;      // NO_ID when training never saw them
    Likes likes;  // now, as far as the model knows the items. Not empty when `user` is NO_ID.
    bool changed; // `likes` differ from the ones that training saw
    Time now;     // or NO_TIME, which stands for the time of their last like
} Taste;

// Stands for the step between two items that the same people like.
#define ALSO_LIKED 0x7fffffffU
enum { MAX_STEPS = 5 };

// A path from an item that the person likes to a recommended one.
typedef struct {
    Id from;
    size_t n_steps;
    Edge steps[MAX_STEPS]; // each leads on from the node before it
    float weight;          // positive; compared only with the other reasons for the same item
} Reason;

struct Model {
    const char *name;
    const char *summary;
    const Option *options[3]; // its own table first, then shared ones
    bool scores_cold_items;   // the graph gives it a view on items that nobody has liked
    bool scores_cheaply;      // an item takes a few dot products at the most
    const Network *network;   // NULL for a model that needs no gradients

    // ---- Learning, on the job's thread: study, freeze, absorb, freeze, dismiss.

    // Roughly the most memory that learning will take, beside the datasets.
    size_t (*bytes_needed)(const Dataset *data, const Options *options);
    // Learns from lesson->train, guided by lesson->validation. Returns the student.
    void *(*study)(const Lesson *lesson, Error *error);
    // Brings the validation likes in too.
    bool (*absorb)(void *student, Error *error);
    // Adds the arrays that `open` needs.
    void (*freeze)(void *student, Arrays *arrays);
    void (*dismiss)(void *student);

    // ---- Serving, on any number of threads at once. Only `arena` is written to.

    // Returns a scorer, which borrows the arrays, or NULL when shelf->failed.
    void *(*open)(const Setting *setting, Shelf *shelf);
    void (*close)(void *scorer);
    // Does the work that a request needs once, such as folding a new history in. Returns a query.
    void *(*prepare)(const void *scorer, const Taste *taste, Arena *arena);
    // The exact scores of these items. Higher is better.
    void (*score)(void *query, const Id *items, size_t count, float *scores, Arena *arena);
    // Offers `top` the items that may belong in it, each once and with its exact score. It must
    // fill `top` whenever enough items are allowed. NULL scores the whole catalogue.
    void (*search)(void *query, Top *top, Arena *arena);

    // Optional. Values that the scores of these items do not exceed, and that cost much less.
    void (*ceilings)(void *query, const Id *items, size_t count, float *ceilings, Arena *arena);
    // Optional. The model's own reasons for an item, strongest first. Returns how many.
    size_t (*explain)(void *query, Id item, Reason *reasons, size_t most, Arena *arena);
    // Optional. Log-odds of a click, up to calibration, where those are not the scores.
    void (*click)(void *query, const Id *items, size_t count, float *logits, Arena *arena);
    // Optional. Vectors [n_items][*size] in which similar items lie close together.
    const float *(*item_vectors)(const void *scorer, size_t *size);
};

extern const Model *const MODELS[]; // ends with NULL; the first is the default

// The error lists the valid names.
const Model *model_find(const char *name, Error *error);

// The model's options at their defaults, with `seed` and `max_seconds`, which every model has.
Options model_options(const Model *model);

// Runs model->search, or its default.
void model_search(const Model *model, void *query, uint32_t n_items, Top *top, Arena *arena);
