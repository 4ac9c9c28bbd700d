// Losses over scores that come in runs: in each, the liked items first and then the negatives.
#pragma once

#include "core/math/tape.h"

typedef enum {
    LOSS_SOFTMAX,       // each like against all the negatives of its run at once
    LOSS_BPR,           // each like against each negative, averaged
    LOSS_CROSS_ENTROPY, // likes towards 1, negatives towards 0
} Loss;

extern const char *const LOSS_NAMES[]; // ends with NULL

typedef struct {
    size_t runs;
    const uint32_t *start; // [runs + 1]
    const uint32_t *liked; // [runs]; how many likes open the run. NULL stands for one each.
    const float *weights;  // beside the scores, and read for likes only. NULL stands for 1.
} Targets;

// Adds the loss, summed over the likes, to tape->loss, and its gradient to `scores`. A score of
// minus infinity takes a negative out.
void tape_loss(Tape *tape, Loss loss, Tensor *scores, const Targets *targets);
