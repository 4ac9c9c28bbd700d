// Operations that make one tensor of several, or one value of a run. None accepts a table.
#pragma once

#include "core/math/tape.h"

// The columns of `a`, then those of `b`.
Tensor *tape_beside(Tape *tape, Tensor *a, Tensor *b);

enum { MAX_BLENDED = 4 };

// Cell by cell, the sum over l of softmax(gates)[l] · values[l], plus a bias. `bias` is a column
// whose values repeat along the cells, or NULL. A single value needs no gate.
Tensor *tape_blend(Tape *tape, Tensor *const *values, Tensor *const *gates, size_t count,
                   Tensor *bias);

// [runs][1]: log Σ weights[j]·exp(scale · x[j]) over each run of x[start[runs]][1], and 0 for an
// empty run. Each weight is replaced by its term's share of the sum.
Tensor *tape_log_sum(Tape *tape, Tensor *x, float scale, float *weights, const uint32_t *start,
                     size_t runs);
