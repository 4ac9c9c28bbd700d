// Examples for a model that reads histories in order: windows of consecutive likes, in which each
// like predicts the next.
#pragma once

#include "core/learn/sampling.h"
#include "core/models/mtfe/timeline.h"

typedef struct {
    Id user;
    uint32_t first, inputs; // `first` is a place in Windows.order
} Window;

// Zero-initialised but for the first two fields, it is ready for windows_use.
typedef struct {
    uint32_t most_inputs;
    bool shuffle; // histories that have no times
    const Sampler *sampler;
    uint32_t *order; // the places of the likes, in the order in which they are read
    Window *all;
} Windows;

void windows_use(Windows *windows, const Sampler *sampler);
void windows_clear(Windows *windows);

// Makes the windows of one epoch and returns their number. Long histories are cut at random.
size_t windows_deal(Windows *windows, Rng *rng);

// Some windows laid end to end. The arrays are by position.
typedef struct {
    const Windows *source;
    const uint32_t *examples; // by history of the timeline: its window
    Timeline timeline;
    size_t count;
    Id *inputs, *targets;
    Id *ignored;    // an item that the user ignored, or NO_ID. NULL when no position has one.
    float *weights; // of the targets
} Lines;

Lines windows_lay_out(const Windows *windows, const uint32_t *examples, size_t count, Rng *rng,
                      Arena *arena);

// Sets scores[position][item] to minus infinity where the item is no negative: the user likes it.
// In a timed history a like that comes after the target stays, for it was not the next.
void lines_bar_likes(const Lines *lines, const Id *items, size_t n_items, float *scores);
