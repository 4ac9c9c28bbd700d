// Arithmetic on arrays of floats. Nothing here takes a lock, so requests may use all of it.
#pragma once

#include <math.h>
#include <string.h>

#include "core/base/types.h"

// Marks a function whose loops deserve the widest vectors that the processor has. It is compiled
// twice, and the loader chooses. That choice runs before ThreadSanitizer is ready, and arm64 needs
// none. The inline functions below take on the instructions of the function that calls them.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define VECTORISED __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif
#define INLINE static inline __attribute__((always_inline))

// A register of floats at any address. A wider type than the processor has would live in memory.
#ifdef __x86_64__
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif
typedef float Lanes __attribute__((vector_size(LANES * sizeof(float)), aligned(4)));
typedef float Four __attribute__((vector_size(4 * sizeof(float))));

INLINE float vector_dot(const float *a, const float *b, size_t size) {
    Lanes even = {0}, odd = {0};
    size_t i = 0;
    for (; i + LANES + LANES <= size; i += LANES + LANES) {
        even += *(const Lanes *)(a + i) * *(const Lanes *)(b + i);
        odd += *(const Lanes *)(a + i + LANES) * *(const Lanes *)(b + i + LANES);
    }
    const union {
        Lanes all;
        Four fours[LANES / 4];
    } sums = {even + odd};
    Four four = sums.fours[0];
    for (size_t k = 1; k < LANES / 4; k++)
        four += sums.fours[k];
    float sum = (four[0] + four[2]) + (four[1] + four[3]);
    for (; i < size; i++)
        sum += a[i] * b[i];
    return sum;
}

// 1/|x|, or 0 for a vector of zeros.
INLINE float vector_inverse_length(const float *x, size_t size) {
    float square = vector_dot(x, x, size);
    return square > 1e-30F ? 1 / sqrtf(square) : 0;
}

// sum += scale · x
INLINE void vector_add(float *sum, float scale, const float *x, size_t size) {
    size_t i = 0;
    for (; i + 4 * (size_t)LANES <= size; i += 4 * (size_t)LANES)
        for (size_t k = 0; k < 4; k++)
            ((Lanes *)(sum + i))[k] += scale * ((const Lanes *)(x + i))[k];
    for (; i + LANES <= size; i += LANES)
        *(Lanes *)(sum + i) += scale * *(const Lanes *)(x + i);
    for (; i < size; i++)
        sum[i] += scale * x[i];
}

// sum += Σ weights[j] · row ids[j] of matrix[][size], with the sums kept in registers. NULL `ids`
// stands for 0, 1, 2, ...
INLINE void vector_add_rows(float *sum, const float *matrix, const Id *ids, const float *weights,
                            size_t count, size_t size) {
    enum { WIDTH = 4 };
    size_t i = 0;
    for (; i + (size_t)WIDTH * LANES <= size; i += (size_t)WIDTH * LANES) {
        Lanes sums[WIDTH];
        for (size_t k = 0; k < WIDTH; k++)
            sums[k] = ((Lanes *)(sum + i))[k];
        for (size_t j = 0; j < count; j++)
            for (size_t k = 0; k < WIDTH; k++)
                sums[k] +=
                    weights[j] * ((const Lanes *)(matrix + (ids ? ids[j] : j) * size + i))[k];
        for (size_t k = 0; k < WIDTH; k++)
            ((Lanes *)(sum + i))[k] = sums[k];
    }
    for (size_t j = 0; j < count && i < size; j++)
        vector_add(sum + i, weights[j], matrix + (ids ? ids[j] : j) * size + i, size - i);
}

// Starts to bring the values into the cache.
INLINE void vector_prefetch(const float *x, size_t size) {
    for (size_t i = 0; i < size; i += 64 / sizeof *x)
        __builtin_prefetch(x + i);
}

// e^x within 3 parts in 10^7, for x clamped to ±87. Unlike expf, it vectorises on every processor.
INLINE float fast_exp(float x) {
    x = x < -87.0F ? -87.0F : x;
    x = x > 87.0F ? 87.0F : x;
    // Adding 1.5·2^23 rounds x/ln 2 to an integer n, and leaves it in the low bits.
    float shifted = x * 1.44269504F + 0x1.8p23F;
    float n = shifted - 0x1.8p23F;
    float r = x - n * 0.693359375F + n * 2.12194440e-4F;
    float tail = 1 / 6.0F + r * (1 / 24.0F + r * (1 / 120.0F + r * (1 / 720.0F)));
    uint32_t bits;
    memcpy(&bits, &shifted, sizeof bits);
    bits = (bits + 127) << 23;
    float power;
    memcpy(&power, &bits, sizeof power);
    return power * (1 + r * (1 + r * (0.5F + r * tail)));
}

// Within 10^-6: a ratio of polynomials, fitted for the least greatest error up to 7.5.
INLINE float fast_tanh(float x) {
    // Magnitudes order as their bits do, and a minimum of integers is one instruction.
    const union {
        float value;
        int32_t bits;
    } limit = {7.5F}, given = {fabsf(x)},
      clamped = {.bits = given.bits < limit.bits ? given.bits : limit.bits};
    float s = clamped.value * clamped.value;
    float above = 0.999999632F + s * (0.129582504F + s * (2.98688411e-3F + s * 1.18372201e-5F));
    float below =
        1 + s * (0.462914428F + s * (0.02395994F + s * (2.43858764e-4F + s * 2.59442496e-7F)));
    return copysignf(clamped.value, x) * above / below;
}

INLINE float fast_sigmoid(float x) {
    return 0.5F + 0.5F * fast_tanh(0.5F * x);
}

// Each works in place.
void vector_scale(float *x, float scale, size_t size);
void vector_relu(float *x, size_t size);
void vector_tanh(float *x, size_t size);
// Returns the logarithm of the sum of the exponentials. `size` is not 0.
float vector_softmax(float *x, size_t size);

// dots[i] = x · row i of matrix[rows][size]
void matrix_dots(const float *matrix, size_t rows, size_t size, const float *x, float *dots);

// These two need no packing, which makes them faster than OpenBLAS on the narrow matrices of a
// network.

// out[rows][outputs] += x[rows][inputs] · weights[inputs][outputs], for small weights. A row's
// result does not depend on the other rows.
void matrix_apply(const float *x, size_t rows, const float *weights, size_t inputs, size_t outputs,
                  float *out);

// out[a_columns][b_columns] += the transpose of a[rows][a_columns] · b[rows][b_columns]
void matrix_correlate(const float *a, size_t a_columns, const float *b, size_t b_columns,
                      size_t rows, float *out);
