// What the blending network is fitted on: lists of items with their signals, each for one person,
// in which the items that they went on to like come first. The members saw none of those likes.
#pragma once

#include "core/learn/split.h"
#include "core/models/blend/panel.h"

typedef enum { HEAD_RANK, HEAD_CLICK, HEADS } Head;

typedef struct {
    uint32_t count, liked;
    bool clicks;       // it also trains the click head
    float like_weight; // of each of its likes
    float click_shift; // the click head's logits are lower by this in the list than in the world
    // Added to the logits, these undo the way the items were sampled.
    float *corrections; // [count]
    float *signals;     // [count][n_signals]
} Drill;

enum { MOST_FOLDS = 6 };

// Sets the likes of fold `number` aside. Different numbers set different likes aside.
Split drills_fold(const Dataset *data, size_t number, uint64_t seed);

// Appends about `most` drills to `drills`, a GPtrArray that frees them with g_free. `panel` has
// learnt from fold->train.
void drills_add(GPtrArray *drills, size_t most, const Panel *panel, const Lesson *lesson,
                const Split *fold, uint64_t seed);
