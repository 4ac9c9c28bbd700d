// Compares models on the user's own data: each is trained as it would be for serving, on a part of
// the likes, and all are asked the same questions about the rest.
#pragma once

#include "core/learn/metrics.h"
#include "core/learn/protocol.h"
#include "core/models/model.h"

// A history of no more than this many likes is short.
enum { SHORT_HISTORY = 5 };

// The figures for some of the questions.
typedef struct {
    size_t users;
    Estimate recall, ndcg;
} Slice;

typedef struct {
    const Model *model;
    Options options;

    // Filled in by evaluate.
    double seconds;  // of training
    double coverage; // the share of the items that some list holds
    Estimate recall, precision, hit_rate, ndcg;
    // On the held impressions where the model is calibrated on impressions. Otherwise on the held
    // likes, each against one random item that its user does not like.
    Estimate auc, f1, calibration_error;
    Slice new_items; // held likes of items without a taught one, ranked among such items
    Slice short_histories;
    Estimate graph_gain;  // NDCG less that with a shuffled graph, paired by user
    Estimate behind_best; // the best model's NDCG less this one's, paired by user
} Contestant;

typedef struct {
    Protocol protocol;
    const Like *test; // for PROTOCOL_GIVEN
    size_t n_test;
    size_t k, most_users;
    uint64_t seed;
    bool shuffled_graph; // also train on one
    size_t n_contestants;
    Contestant *contestants;

    // Filled in by evaluate.
    size_t users, train_likes, test_likes;
    const Contestant *best; // by NDCG
} Evaluation;

bool evaluate(Evaluation *evaluation, const Dataset *data, Pool *pool, Watch *watch, Error *error);

// Says which model to use, and why. The caller frees it.
char *evaluation_verdict(const Evaluation *evaluation);
