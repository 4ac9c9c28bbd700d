// Figures of quality, from rankings and from labelled scores.
#pragma once

#include "core/rank/top.h"

// A mean over users, with its 95% interval. NaN when there was nobody to measure on.
typedef struct {
    double mean, low, high;
} Estimate;

// Leaves out values that are NaN.
Estimate estimate_mean(const double *values, size_t count);

typedef struct {
    double recall, precision, hit, ndcg;
} RankingFigures;

// Compares the first `k` of a ranking, which may be shorter, with the items that were wanted.
RankingFigures ranking_figures(const Scored *ranked, size_t count, size_t k, const Id *wanted,
                               size_t n_wanted);

// A score, log-odds or probability, and what happened.
typedef struct {
    float value;
    bool clicked;
} Outcome;

void outcomes_sort(Outcome *outcomes, size_t count); // lowest value first

// Sorts the outcomes. Ties count half. NaN without both kinds.
double outcomes_auc(Outcome *outcomes, size_t count);

// These two take probabilities. F1 predicts a click from 0.5, and the calibration error is the mean
// gap between probability and click rate over ten equal bins.
double outcomes_f1(const Outcome *outcomes, size_t count);
double outcomes_calibration_error(const Outcome *outcomes, size_t count);
