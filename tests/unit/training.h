// Trains and questions models without a server. `settings` read "name=value name=value".
#pragma once

#include "core/learn/exam.h"
#include "core/learn/learner.h"
#include "core/learn/train.h"

const Model *model_named(const char *name);
Options options_with(const Model *model, const char *settings);

// Trains as a job does, on two threads. `validation` may be NULL.
Trained *try_training(const Model *model, const Dataset *data, const char *settings,
                      Validation *validation, Error *error);
Trained *must_train(const Model *model, const Dataset *data, const char *settings);

// A user as training saw them, and someone whom it never saw.
Taste known_taste(const Dataset *data, Id user);
Taste strange_taste(Likes likes);

// [n_items]: the exact score of every item.
float *all_scores(const Model *model, const void *scorer, uint32_t n_items, Taste taste,
                  Arena *arena);
float *trained_scores(const Trained *trained, Taste taste, Arena *arena);

// A network that has taken no step, with every value moved at random so that all of them matter.
typedef struct {
    Options options;
    Watch watch;
    Pool *pool;
    Learner *learner;
    Candidate *serving; // the same values, frozen and opened
} Untrained;

Untrained *untrained_new(const Model *model, const Dataset *data, const char *settings);
void untrained_free(Untrained *untrained);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Untrained, untrained_free)

// The training loss of the first `count` examples, always with the same random draws. Leaves its
// gradient in `gradients`.
double untrained_loss(const Untrained *untrained, size_t count, Gradients *gradients);
