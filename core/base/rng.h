// A small, fast, seeded generator (SplitMix64). Not for secrets.
#pragma once

#include "core/base/types.h"

typedef struct {
    uint64_t state;
} Rng;

// Scrambles a number. Also serves as a hash of ids that no client chooses.
static inline uint64_t mix64(uint64_t x) {
    x = (x ^ (x >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ (x >> 27)) * UINT64_C(0x94d049bb133111eb);
    return x ^ (x >> 31);
}

// Streams of one seed are independent, so that each user, batch or thread can have its own.
static inline Rng rng_new(uint64_t seed, uint64_t stream) {
    return (Rng){mix64(mix64(seed + 1) + stream)};
}

static inline uint64_t rng_next(Rng *rng) {
    return mix64(rng->state += UINT64_C(0x9e3779b97f4a7c15));
}

// Uniform in [0, bound).
static inline uint32_t rng_below(Rng *rng, uint32_t bound) {
    return (uint32_t)((rng_next(rng) >> 32) * bound >> 32);
}

// Uniform in [0, 1).
static inline float rng_uniform(Rng *rng) {
    return (float)(rng_next(rng) >> 40) * 0x1p-24F;
}

float rng_normal(Rng *rng);
void rng_shuffle(Rng *rng, uint32_t *values, size_t count);
