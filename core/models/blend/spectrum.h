// The item vectors of the `spectrum` member, which `portrait` and similar items build on.
#pragma once

#include "core/models/blend/member.h"

typedef struct {
    size_t size;
    const float *vectors; // [n_items][size], the strongest component first
    const float *gains;   // [n_items]; a vector times its gain is in units of likes
} Spectrum;

Spectrum spectrum_open(Shelf *shelf, uint32_t n_items);

// The weighted sum of the first `size` components of the liked items' vectors.
float *spectrum_taste(const Spectrum *spectrum, size_t size, const Likes *likes, Reading reading,
                      Arena *arena);
