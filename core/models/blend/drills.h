// What the blending network is fitted on: lists of items with their signals, each for one person,
// in which the items that they went on to like come first. The members saw none of those likes.
#pragma once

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

enum { MOST_FOLDS = 6 };

// The training part, less what the members must not see.
typedef struct {
    const Lesson *lesson;
    uint32_t number; // different folds hide different likes
    uint64_t seed;
    bool on_impressions;
    Dataset *seen;
} Fold;

Fold fold_new(const Lesson *lesson, uint32_t number);
void fold_clear(Fold *fold);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fold, fold_clear)

// Appends about `most` drills to `drills`, which frees them with g_free. `panel` has learnt from
// fold->seen.
void drills_add(GPtrArray *drills, size_t most, const Fold *fold, const Panel *panel);
