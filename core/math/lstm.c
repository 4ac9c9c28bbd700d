// Steps at the same depth do not depend on each other, so each depth is one matrix product.
#include "core/math/lstm.h"

#include <cblas.h>

#include "core/math/operations.h"
#include "core/math/vector.h"

typedef struct {
    Tensor *projected, *recurrent, *states;
    const Id *parents;
    size_t size, n_depths;
    uint32_t *start; // [n_depths + 1]; into `rows`
    Id *rows;        // in order of depth
    float *gates;    // beside `rows`: after their activations, and later their gradients
    float *before;   // beside `rows`: the parent's h
    float *cells;    // by row, and then a row of zeros
} Steps;

static void sort_by_depth(Steps *steps, Arena *arena) {
    size_t count = steps->states->rows;
    uint32_t *depths = arena_new(arena, uint32_t, count);
    uint32_t *start = arena_new0(arena, uint32_t, count + 2);
    for (size_t row = 0; row < count; row++) {
        depths[row] = steps->parents[row] == NO_ID ? 0 : depths[steps->parents[row]] + 1;
        steps->n_depths = MAX(steps->n_depths, (size_t)depths[row] + 1);
        start[depths[row] + 2]++;
    }
    for (size_t depth = 1; depth < steps->n_depths; depth++)
        start[depth + 1] += start[depth];
    steps->rows = arena_new(arena, Id, count);
    for (Id row = 0; row < count; row++)
        steps->rows[start[depths[row] + 1]++] = row;
    steps->start = start;
}

// Where the cell before `row` lies in an array shaped like `cells`.
static size_t cell_before(const Steps *steps, Id row) {
    Id parent = steps->parents[row];
    return (parent == NO_ID ? steps->states->rows : parent) * steps->size;
}

VECTORISED static void activate(const Steps *steps, size_t first, size_t end) {
    size_t size = steps->size;
    for (size_t at = first; at < end; at++) {
        Id row = steps->rows[at];
        float *i = steps->gates + at * N_GATES * size, *f = i + size, *g = f + size, *o = g + size;
        const float *old = steps->cells + cell_before(steps, row);
        float *c = steps->cells + row * size, *h = tensor_row(steps->states, row);
#pragma omp simd
        for (size_t j = 0; j < size; j++) {
            i[j] = fast_sigmoid(i[j]);
            f[j] = fast_sigmoid(f[j]);
            g[j] = fast_tanh(g[j]);
            o[j] = fast_sigmoid(o[j]);
        }
#pragma omp simd
        for (size_t j = 0; j < size; j++) {
            c[j] = f[j] * old[j] + i[j] * g[j];
            h[j] = o[j] * fast_tanh(c[j]);
        }
    }
}

static void step_forward(const Steps *steps, size_t depth) {
    size_t first = steps->start[depth], end = steps->start[depth + 1];
    size_t size = steps->size, width = N_GATES * size;
    for (size_t at = first; at < end; at++) {
        Id row = steps->rows[at];
        memcpy(steps->gates + at * width, tensor_row(steps->projected, row), width * sizeof(float));
        if (depth > 0)
            memcpy(steps->before + at * size, tensor_row(steps->states, steps->parents[row]),
                   size * sizeof(float));
    }
    if (depth > 0)
        matrix_apply(steps->before + first * size, end - first, steps->recurrent->values, size,
                     width, steps->gates + first * width);
    activate(steps, first, end);
}

// Replaces the gates by the gradients of what they were before their activations.
VECTORISED static void activate_backward(const Steps *steps, size_t first, size_t end,
                                         float *cell_grads) {
    size_t size = steps->size;
    for (size_t at = first; at < end; at++) {
        Id row = steps->rows[at];
        float *i = steps->gates + at * N_GATES * size, *f = i + size, *g = f + size, *o = g + size;
        const float *old = steps->cells + cell_before(steps, row), *c = steps->cells + row * size;
        const float *dh = tensor_grad(steps->states, row), *later = cell_grads + row * size;
        float *earlier = cell_grads + cell_before(steps, row);
#pragma omp simd
        for (size_t j = 0; j < size; j++) {
            float squashed = fast_tanh(c[j]), input = i[j];
            float dc = later[j] + dh[j] * o[j] * (1 - squashed * squashed);
            earlier[j] += dc * f[j];
            i[j] = dc * g[j] * input * (1 - input);
            f[j] = dc * old[j] * f[j] * (1 - f[j]);
            g[j] = dc * input * (1 - g[j] * g[j]);
            o[j] = dh[j] * squashed * o[j] * (1 - o[j]);
        }
        vector_add(tensor_grad(steps->projected, row), 1, i, N_GATES * size);
    }
}

static void lstm_backward(Tape *tape, const void *operands) {
    const Steps *steps = operands;
    size_t count = steps->states->rows, size = steps->size, width = N_GATES * size;
    float *cell_grads = arena_new0(tape->arena, float, (count + 1) * size);
    float *before_grads = arena_new0(tape->arena, float, (count * size));
    float *transposed = arena_new(tape->arena, float, (width * size));
    cblas_somatcopy(CblasRowMajor, CblasTrans, (int)size, (int)width, 1, steps->recurrent->values,
                    (int)width, transposed, (int)size);

    for (size_t depth = steps->n_depths; depth-- > 0;) {
        size_t first = steps->start[depth], end = steps->start[depth + 1];
        activate_backward(steps, first, end, cell_grads);
        if (depth == 0)
            break;
        matrix_apply(steps->gates + first * width, end - first, transposed, width, size,
                     before_grads + first * size);
        for (size_t at = first; at < end; at++)
            vector_add(tensor_grad(steps->states, steps->parents[steps->rows[at]]), 1,
                       before_grads + at * size, size);
    }
    if (steps->n_depths < 2)
        return;
    size_t roots = steps->start[1];
    matrix_correlate(steps->before + roots * size, size, steps->gates + roots * width, width,
                     count - roots, steps->recurrent->grads);
}

Tensor *tape_lstm(Tape *tape, const Lstm *lstm, Tensor *x, const Id *parents) {
    size_t count = x->rows, size = lstm->recurrent.rows;
    Steps steps = {.parents = parents, .size = size};
    steps.projected =
        tape_linear(tape, x, tape_parameter(tape, &lstm->input), tape_parameter(tape, &lstm->bias));
    steps.recurrent = tape_parameter(tape, &lstm->recurrent);
    steps.states = tape_tensor(tape, count, size);
    steps.gates = arena_new(tape->arena, float, (count * N_GATES) * size);
    steps.before = arena_new(tape->arena, float, (count * size));
    steps.cells = arena_new(tape->arena, float, (count + 1) * size);
    memset(steps.cells + count * size, 0, size * sizeof(float));
    sort_by_depth(&steps, tape->arena);
    for (size_t depth = 0; depth < steps.n_depths; depth++)
        step_forward(&steps, depth);
    tape_record(tape, lstm_backward, &steps, sizeof steps);
    return steps.states;
}
