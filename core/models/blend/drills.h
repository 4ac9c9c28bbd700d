// What the blending network is fitted on: lists of items with their signals, each for one person,
// in which the items that they went on to like come first. The members saw none of those likes.
#pragma once

#include "core/models/blend/fold.h"
#include "core/models/blend/panel.h"

typedef enum { HEAD_RANK, HEAD_CLICK, HEADS } Head;

typedef struct {
    uint32_t count, liked;
    bool clicks;       // it also trains the click head
    float like_weight; // of each of its likes
    float click_shift; // log-odds of a click in this list are the head's, less this
    // Added to the logits, these undo the way the items were sampled.
    float *corrections; // [count]
    float *signals;     // [count][n_signals]
} Drill;

// Appends about `most` drills to `drills`, which frees them with g_free. `panel` has learnt from
// fold->seen.
void drills_add(GPtrArray *drills, size_t most, const Fold *fold, const Panel *panel);
