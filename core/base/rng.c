#include "core/base/rng.h"

#include <math.h>

float rng_normal(Rng *rng) {
    float radius = sqrtf(-2 * logf(1 - rng_uniform(rng)));
    return radius * cosf(2 * (float)M_PI * rng_uniform(rng));
}

void rng_shuffle(Rng *rng, uint32_t *values, size_t count) {
    for (size_t left = count; left > 1; left--) {
        uint32_t *picked = &values[rng_below(rng, (uint32_t)left)];
        uint32_t value = *picked;
        *picked = values[left - 1];
        values[left - 1] = value;
    }
}
