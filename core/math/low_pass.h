// The low-pass filter G = (I + D^-½·A·D^-½)/2 on a graph with two sides, such as users and items.
#pragma once

#include "core/data/rows.h"
#include "core/math/tape.h"

typedef struct {
    Rows neighbours;     // by node: its neighbours on the other side
    const float *scales; // by node: degree^-½, or 0 to cut the node off
    Tensor *signal;      // [nodes][columns]; no table
} Side;

// Replaces the signals of both sides by G times them. Uses tape->pool where there is one.
void tape_low_pass(Tape *tape, Side sides[2]);
