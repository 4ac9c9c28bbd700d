#include "core/math/vector.h"

#include <float.h>
#include <glib.h>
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

typedef struct {
    const float *x, *weights;
    size_t row_stride, input_stride; // in x
    size_t inputs, outputs;
    float *out;
} Product;

// A block's sums stay in registers while it runs through the inputs. It takes about this many to
// keep the multipliers busy: several rows of two vectors, or one wide row.
enum { BLOCK_ROWS = 6, WIDE_ROW = 8 };

INLINE void apply_block(Product p, size_t row, size_t column, size_t rows, size_t vectors) {
    const float *x = p.x + row * p.row_stride;
    float *out = p.out + row * p.outputs + column;
    Lanes sums[2 * BLOCK_ROWS];
#pragma GCC unroll 12
    for (size_t k = 0; k < rows * vectors; k++)
        sums[k] = ((Lanes *)(out + k / vectors * p.outputs))[k % vectors];
    for (size_t i = 0; i < p.inputs; i++) {
        const Lanes *weights = (const Lanes *)(p.weights + i * p.outputs + column);
#pragma GCC unroll 12
        for (size_t k = 0; k < rows * vectors; k++)
            sums[k] += x[k / vectors * p.row_stride + i * p.input_stride] * weights[k % vectors];
    }
#pragma GCC unroll 12
    for (size_t k = 0; k < rows * vectors; k++)
        ((Lanes *)(out + k / vectors * p.outputs))[k % vectors] = sums[k];
}

INLINE void apply_rows(Product p, size_t first, size_t rows) {
    const size_t wide = (size_t)WIDE_ROW * LANES, narrow = (size_t)2 * LANES;
    size_t done = 0;
    for (; rows == 1 && done + wide <= p.outputs; done += wide)
        apply_block(p, first, done, 1, WIDE_ROW);
    for (; done + narrow <= p.outputs; done += narrow)
        apply_block(p, first, done, rows, 2);
    for (; done + LANES <= p.outputs; done += LANES)
        apply_block(p, first, done, rows, 1);
    for (size_t row = first; row < first + rows && done < p.outputs; row++)
        for (size_t i = 0; i < p.inputs; i++)
            vector_add(p.out + row * p.outputs + done, p.x[row * p.row_stride + i * p.input_stride],
                       p.weights + i * p.outputs + done, p.outputs - done);
}

VECTORISED static void multiply(Product product, size_t rows) {
    size_t row = 0;
    for (; row + BLOCK_ROWS <= rows; row += BLOCK_ROWS)
        apply_rows(product, row, BLOCK_ROWS);
    for (; row + 4 <= rows; row += 4)
        apply_rows(product, row, 4);
    for (; row < rows; row++)
        apply_rows(product, row, 1);
}

void matrix_apply(const float *x, size_t rows, const float *weights, size_t inputs, size_t outputs,
                  float *out) {
    multiply((Product){x, weights, inputs, 1, inputs, outputs, out}, rows);
}

void matrix_correlate(const float *a, size_t a_columns, const float *b, size_t b_columns,
                      size_t rows, float *out) {
    enum { CACHED_ROWS = 48 };
    for (size_t row = 0; row < rows; row += CACHED_ROWS)
        multiply((Product){a + row * a_columns, b + row * b_columns, 1, a_columns,
                           MIN(CACHED_ROWS, rows - row), b_columns, out},
                 a_columns);
}
