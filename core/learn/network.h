// Learning by gradient descent. A model describes its Network, puts NETWORK_LEARNING into its
// descriptor, and lists NETWORK_OPTIONS after its own table.
//
// An epoch is a shuffled list of examples. A step takes some of them, in parts that run side by
// side on tapes of their own, and then updates the rows that they touched. Losses are sums, not
// means.
#pragma once

#include "core/learn/sampling.h"
#include "core/math/operations.h"
#include "core/models/model.h"

// How a network wants to be trained. `create` receives the defaults, and changes what it must.
typedef struct {
    size_t part;           // examples on one tape. 0 gives one tape the whole step, and the pool.
    bool shared_negatives; // the groups of a part draw the same negatives
    size_t epoch_likes;    // the most likes in an epoch, for a costly model; 0 for all
    size_t check_every;    // epochs between two validations
    size_t check_users;    // the most users that one of them asks about
} Plan;

struct Network {
    // Settles the automatic options, adds the parameters, and returns the net. Those of
    // NETWORK_OPTIONS that it leaves automatic are settled for it.
    void *(*create)(const Lesson *lesson, Parameters *parameters, Plan *plan);
    void (*destroy)(void *net);
    // Optional. Tells the net what it learns from: lesson->train at first, lesson->all later.
    void (*use)(void *net, const Sampler *sampler);

    // The scores [batch->pairs][1], with calls of tape_penalise. Runs on several threads at once.
    // An example is then a Group of `group` likes, and a step has about `batch_size` likes.
    Tensor *(*score)(const void *net, Tape *tape, const Batch *batch);

    // A net with examples of its own, such as sequences, has these two instead of `score`.
    // `deal` runs before each epoch and returns their number. A step takes as many as hold
    // `batch_size` likes on average. `learn` applies tape_loss to some of them.
    size_t (*deal)(void *net, Rng *rng);
    void (*learn)(const void *net, Tape *tape, const uint32_t *examples, size_t count);

    // Optional. Adds what serving needs beside the parameters, which are already in `arrays`.
    void (*freeze)(void *net, const Dataset *learnt, Pool *pool, Arrays *arrays);
};

// epochs, patience, learning_rate, regularisation, batch_size, loss, negatives and group.
extern const Option NETWORK_OPTIONS[];

void *network_study(const Lesson *lesson, Error *error);
bool network_absorb(void *student, Error *error);
void network_freeze(void *student, Arrays *arrays);
void network_dismiss(void *student);

#define NETWORK_LEARNING                                                                           \
    .study = network_study, .absorb = network_absorb, .freeze = network_freeze,                    \
    .dismiss = network_dismiss

// For bytes_needed: what learning takes with this many learnt values.
size_t network_bytes(const Dataset *data, size_t values);
