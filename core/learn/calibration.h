// Turns a model's scores into click probabilities.
#pragma once

#include "core/learn/metrics.h"

// The log-odds are slope · asinh((score - centre) · bend) + offset. A small bend makes that a line,
// and a large one tames scores with a long tail.
typedef struct {
    float slope, offset, centre, bend;
    float click_rate;    // on average, and so for an item that the model has no view on
    bool on_impressions; // else against one random unseen item for each like
} Calibration;

// The most likely curve for the outcomes, reweighted so that `click_rate` of them are clicks.
// It rises, so probabilities keep the order of the scores.
Calibration calibration_fit(const Outcome *outcomes, size_t count, double click_rate);

// Adapts it to a model whose scores for the same pairs have changed in mean and spread.
void calibration_follow(Calibration *calibration, const Outcome *before, const Outcome *after,
                        size_t count);

float calibration_probability(const Calibration *calibration, float score);
