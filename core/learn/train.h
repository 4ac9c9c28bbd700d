// The one way in which a model is trained: hold validation likes out, study, measure, calibrate,
// then learn from everything.
#pragma once

#include "core/learn/metrics.h"
#include "core/models/trained.h"

// Measured on the validation likes, before the model saw them. Rankings are of the top 20.
typedef struct {
    size_t users;
    Estimate recall, ndcg, auc;
    Estimate popular_recall, popular_ndcg; // of `popular`, on the same likes
    Estimate lead;                         // ndcg less popular_ndcg, paired by user
} Validation;

// Fills `arrays` with all that trained_open needs, and settles the automatic `options`.
// Sets the watch's deadline from `max_seconds`. Fails on empty data and on divergence.
bool train(const Model *model, const Dataset *data, Options *options, Pool *pool, Watch *watch,
           Arrays *arrays, Validation *validation, Error *error);
