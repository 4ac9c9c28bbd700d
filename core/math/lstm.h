// A long short-term memory, over any number of sequences that may share their beginnings.
//
//     [i f g o] = x·input + h'·recurrent + bias       h', c': the states of the step before
//     c = σ(f)·c' + σ(i)·tanh(g)                      h = σ(o)·tanh(c)
#pragma once

#include "core/math/tape.h"

enum { GATE_INPUT, GATE_FORGET, GATE_CELL, GATE_OUTPUT, N_GATES };

typedef struct {
    Parameter input;     // [inputs][N_GATES * size]
    Parameter recurrent; // [size][N_GATES * size]
    Parameter bias;      // [1][N_GATES * size]
} Lstm;

// Takes one step for each row of `x`, and returns the states h, [rows][size]. Row r goes on from
// the earlier row parents[r], or from zero states where that is NO_ID.
Tensor *tape_lstm(Tape *tape, const Lstm *lstm, Tensor *x, const Id *parents);
