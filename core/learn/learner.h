// A network with its parameters and examples: the student of a model that learns by gradient
// descent. It takes steps, and network.c decides how many.
#pragma once

#include "core/learn/network.h"

typedef struct {
    Lesson lesson;
    const Network *network;
    void *net;
    Parameters parameters;
    Plan plan;
    Sampler sampler; // over the data that it now learns from
    Rng rng;

    Loss loss;
    size_t negatives;

    size_t n_examples, per_step;
    uint32_t *order;  // [n_examples]
    Group *groups;    // [n_examples], unless the net deals its own
    uint32_t *places; // behind the groups

    size_t n_shards;
    Gradients **shards;
    Arena scratch; // for a tape that has the step to itself

    // What studying found, for absorbing.
    double best_epochs, check_seconds, fraction;
} Learner;

// Starts on lesson->train.
Learner *learner_new(const Lesson *lesson);
void learner_free(Learner *learner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Learner, learner_free)

void learner_use(Learner *learner, const Dataset *data);

// Makes and shuffles the examples of an epoch. Returns the number of its steps.
size_t learner_deal(Learner *learner);

// Puts the loss of `count` examples, from place `first` of the order, on the tape. The same
// tape->rng gives the same negatives and dropout, which is what a gradient check needs.
void learner_forward(const Learner *learner, Tape *tape, size_t first, size_t count);

// Takes a step, and returns its mean loss.
double learner_step(Learner *learner, size_t index, float rate);
