// Inverts a dense matrix on every core.
#pragma once

#include <stdatomic.h>

#include "core/base/pool.h"
#include "core/base/types.h"

// Replaces a positive definite matrix [size][size], of which only the lower triangle is read, by
// its whole inverse. False when it is not positive definite to a float's precision, or once
// `cancelled` is set.
bool invert_symmetric(float *matrix, size_t size, Pool *pool, const atomic_bool *cancelled);
