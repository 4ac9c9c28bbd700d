#include "core/math/vector.h"

#include <float.h>
#include <math.h>

VECTORISED void vector_scale(float *x, float scale, size_t size) {
    for (size_t i = 0; i < size; i++)
        x[i] *= scale;
}

VECTORISED void vector_relu(float *x, size_t size) {
    for (size_t i = 0; i < size; i++)
        x[i] = x[i] < 0 ? 0 : x[i];
}

VECTORISED void vector_tanh(float *x, size_t size) {
    for (size_t i = 0; i < size; i++)
        x[i] = fast_tanh(x[i]);
}

VECTORISED float vector_softmax(float *x, size_t size) {
    float highest = -FLT_MAX, sum = 0;
#pragma omp simd reduction(max : highest)
    for (size_t i = 0; i < size; i++)
        highest = x[i] > highest ? x[i] : highest;
    for (size_t i = 0; i < size; i++)
        x[i] = fast_exp(x[i] - highest);
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < size; i++)
        sum += x[i];
    vector_scale(x, 1 / sum, size);
    return highest + logf(sum);
}

VECTORISED void matrix_dots(const float *matrix, size_t rows, size_t size, const float *x,
                            float *dots) {
    for (size_t row = 0; row < rows; row++)
        dots[row] = vector_dot(matrix + row * size, x, size);
}

// The sums of a block stay in registers while it runs through the inputs.
enum { BLOCK_ROWS = 4, BLOCK_COLUMNS = 2 * LANES };

INLINE void apply_block(const float *x, size_t rows, const float *weights, size_t inputs,
                        size_t outputs, float *out) {
    Lanes left[BLOCK_ROWS], right[BLOCK_ROWS];
    for (size_t row = 0; row < rows; row++) {
        left[row] = *(Lanes *)(out + row * outputs);
        right[row] = *(Lanes *)(out + row * outputs + LANES);
    }
    for (size_t i = 0; i < inputs; i++) {
        for (size_t row = 0; row < rows; row++) {
            left[row] += x[row * inputs + i] * *(const Lanes *)(weights + i * outputs);
            right[row] += x[row * inputs + i] * *(const Lanes *)(weights + i * outputs + LANES);
        }
    }
    for (size_t row = 0; row < rows; row++) {
        *(Lanes *)(out + row * outputs) = left[row];
        *(Lanes *)(out + row * outputs + LANES) = right[row];
    }
}

INLINE void apply_rows(const float *x, size_t rows, const float *weights, size_t inputs,
                       size_t outputs, float *out) {
    size_t done = 0;
    for (; done + BLOCK_COLUMNS <= outputs; done += BLOCK_COLUMNS)
        apply_block(x, rows, weights + done, inputs, outputs, out + done);
    for (size_t row = 0; row < rows && done < outputs; row++)
        for (size_t i = 0; i < inputs; i++)
            vector_add(out + row * outputs + done, x[row * inputs + i],
                       weights + i * outputs + done, outputs - done);
}

VECTORISED void matrix_apply(const float *x, size_t rows, const float *weights, size_t inputs,
                             size_t outputs, float *out) {
    size_t row = 0;
    for (; row + BLOCK_ROWS <= rows; row += BLOCK_ROWS)
        apply_rows(x + row * inputs, BLOCK_ROWS, weights, inputs, outputs, out + row * outputs);
    for (; row < rows; row++)
        apply_rows(x + row * inputs, 1, weights, inputs, outputs, out + row * outputs);
}
