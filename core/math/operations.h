// The operations that several models share. Arrays passed to them must last as long as the tape.
// `start` divides a list into runs: run r is from start[r] up to start[r + 1].
#pragma once

#include "core/math/tape.h"

// ---- By row number. These accept tables.

// Some rows of a tensor, without a copy. NULL `ids` stands for 0, 1, 2, ...
typedef struct {
    Tensor *from;
    const Id *ids;
} Picks;

// [count][columns]. NO_ID gives zeros.
Tensor *tape_gather(Tape *tape, Tensor *from, const Id *ids, size_t count);

// [count][1]: the dot product of the i-th row of `a` with the i-th of `b`.
Tensor *tape_dots(Tape *tape, Picks a, Picks b, size_t count);

// [runs][columns]: the r-th row of `base`, if base.from is not NULL, plus the sum over run r of
// weights[j] times the j-th row of `terms`. `weights` is [start[runs]][1].
Tensor *tape_mix(Tape *tape, Picks base, Picks terms, Tensor *weights, const uint32_t *start,
                 size_t runs);

// [count][b->rows]: each picked row dotted with every row of `b`, which is no table. It is fastest
// when b->rows is a multiple of LANES.
Tensor *tape_cross_rows(Tape *tape, Picks a, size_t count, Tensor *b);

// [count][1]: from->values[places[i]]. Not for tables.
Tensor *tape_cells(Tape *tape, Tensor *from, const uint32_t *places, size_t count);

// ---- On whole tensors

// x[rows][inputs] · weights[inputs][outputs] + bias[1][outputs]. `bias` may be NULL.
Tensor *tape_linear(Tape *tape, Tensor *x, Tensor *weights, Tensor *bias);

// [a->rows][b->rows]: tape_cross_rows with all the rows of `a`.
Tensor *tape_cross(Tape *tape, Tensor *a, Tensor *b);

// a + scale · b
Tensor *tape_add(Tape *tape, Tensor *a, float scale, Tensor *b);

// The softmax within each run of x[start[runs]][1].
Tensor *tape_softmax(Tape *tape, Tensor *x, const uint32_t *start, size_t runs);

// These two overwrite `x` and return it, so nothing else may have used it.
Tensor *tape_relu(Tape *tape, Tensor *x);
Tensor *tape_tanh(Tape *tape, Tensor *x);

// Zeroes each value with probability `rate` and scales the rest up, while training.
Tensor *tape_dropout(Tape *tape, Tensor *x, float rate);
