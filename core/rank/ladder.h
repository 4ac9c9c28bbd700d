// Puts items that a model cannot judge on the scale of its scores, whatever that scale is like.
//
// An item's affinity to a person says at about which place of their list it belongs. Its score is
// then read off the scores of their best familiar items, and falls towards that of a poor one for
// the places beyond those.
#pragma once

#include "core/base/types.h"

enum { RUNGS = 40 };

typedef struct {
    size_t count;
    float rungs[RUNGS]; // best first
    float ground;       // below them all
} Ladder;

// From the scores of up to RUNGS of the best items, and of a few ordinary ones. Reorders both.
Ladder ladder_new(float *best, size_t n_best, float *ordinary, size_t n_ordinary);

// Rises with the affinity, from the ground at 0 towards the top rung.
float ladder_score(const Ladder *ladder, float affinity);

// The affinity that earns this place, which is 2 or more.
float ladder_affinity_for(size_t place);
