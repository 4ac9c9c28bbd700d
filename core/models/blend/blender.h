// The network that turns the members' signals into a score: a linear term, and one hidden layer
// with a head for ranking and a head for clicks.
#pragma once

#include "core/models/blend/drills.h"

typedef struct Blender Blender;

// Standardises the signals of `drills` in place, and borrows them. It starts as the sum of the
// signals by `trust`, and stays near that when there are few drills.
Blender *blender_new(GPtrArray *drills, size_t n_signals, const float *trust, uint64_t seed);
void blender_free(Blender *blender);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Blender, blender_free)

// Learns from the first `count` drills, with a learning rate that falls from `from` to `to` times
// its peak. There are never so many drills that this takes long, so it ignores the deadline.
typedef struct {
    size_t count, epochs;
    float from, to;
} Course;

bool blender_learn(Blender *blender, Course course, const Lesson *lesson, Error *error);

typedef struct {
    size_t first, count;
} Span;

// The mean ranking loss of some drills, with the `silenced` signals at their means.
double blender_loss(const Blender *blender, Span drills, Span silenced);

// From now on the network does without these signals, and so does what it stores.
void blender_drop(Blender *blender, Span signals);

// Moves the ranking head this share of the way to the click head.
void blender_lean_on_clicks(Blender *blender, float share);

void blender_store(const Blender *blender, Arrays *arrays);

// ---- Serving

typedef struct {
    size_t n_signals;
    const float *hidden; // [n_signals + 1][HIDDEN]; the last row is the bias
    const float *heads;  // [HEADS][HIDDEN + n_signals + 1]: from the hidden layer, signals and 1
} Blend;

Blend blend_open(Shelf *shelf, size_t n_signals);
void blend_apply(const Blend *blend, Head head, const float *signals, size_t count, float *logits,
                 Arena *arena);
