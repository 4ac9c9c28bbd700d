// Turns a model's scores into click probabilities.
#pragma once

#include "core/base/types.h"

typedef struct {
    float slope, offset;
    bool on_impressions; // else against one random unseen item for each like
} Calibration;

float calibration_probability(const Calibration *calibration, float score);
