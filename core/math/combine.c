#include "core/math/combine.h"

#include <math.h>

#include "core/math/vector.h"

typedef struct {
    Tensor *a, *b, *out;
} Beside;

VECTORISED static void beside_backward(Tape *tape, const void *operands) {
    (void)tape;
    const Beside *op = operands;
    for (size_t row = 0; row < op->out->rows; row++) {
        const float *grad = tensor_grad(op->out, row);
        vector_add(tensor_grad(op->a, row), 1, grad, op->a->columns);
        vector_add(tensor_grad(op->b, row), 1, grad + op->a->columns, op->b->columns);
    }
}

Tensor *tape_beside(Tape *tape, Tensor *a, Tensor *b) {
    Tensor *out = tape_tensor(tape, a->rows, a->columns + b->columns);
    for (size_t row = 0; row < a->rows; row++) {
        memcpy(tensor_row(out, row), tensor_row(a, row), a->columns * sizeof(float));
        memcpy(tensor_row(out, row) + a->columns, tensor_row(b, row), b->columns * sizeof(float));
    }
    TAPE_RECORD(tape, beside_backward, Beside, a, b, out);
    return out;
}

typedef struct {
    size_t count, cells;
    Tensor *values[MAX_BLENDED], *gates[MAX_BLENDED], *bias, *out;
    float *shares; // [count][cells]
    float *means;  // [cells]; `out` without the bias
} Blend;

VECTORISED static void blend_backward(Tape *tape, const void *operands) {
    (void)tape;
    const Blend *op = operands;
    const float *grads = op->out->grads;
    for (size_t l = 0; l < op->count; l++) {
        const float *shares = op->shares + l * op->cells, *values = op->values[l]->values;
        for (size_t i = 0; i < op->cells; i++)
            op->values[l]->grads[i] += grads[i] * shares[i];
        for (size_t i = 0; op->count > 1 && i < op->cells; i++)
            op->gates[l]->grads[i] += grads[i] * shares[i] * (values[i] - op->means[i]);
    }
    for (size_t i = 0; op->bias && i < op->cells; i += op->bias->rows)
        vector_add(op->bias->grads, 1, grads + i, op->bias->rows);
}

// Each share is 1 / Σ exp(another gate - its own), which needs no search for the highest gate.
VECTORISED static void blend(const Blend *op) {
    for (size_t l = 0; l < op->count; l++) {
        float *shares = op->shares + l * op->cells;
        for (size_t i = 0; i < op->cells; i++)
            shares[i] = 1;
        for (size_t other = 0; other < op->count; other++)
            for (size_t i = 0; other != l && i < op->cells; i++)
                shares[i] += fast_exp(op->gates[other]->values[i] - op->gates[l]->values[i]);
        for (size_t i = 0; i < op->cells; i++) {
            shares[i] = 1 / shares[i];
            op->means[i] += shares[i] * op->values[l]->values[i];
        }
    }
    memcpy(op->out->values, op->means, op->cells * sizeof(float));
    for (size_t i = 0; op->bias && i < op->cells; i += op->bias->rows)
        vector_add(op->out->values + i, 1, op->bias->values, op->bias->rows);
}

Tensor *tape_blend(Tape *tape, Tensor *const *values, Tensor *const *gates, size_t count,
                   Tensor *bias) {
    Blend op = {.count = count, .cells = values[0]->rows * values[0]->columns, .bias = bias};
    for (size_t l = 0; l < count; l++) {
        op.values[l] = values[l];
        op.gates[l] = gates[l];
    }
    op.out = tape_tensor(tape, values[0]->rows, values[0]->columns);
    op.shares = arena_new(tape->arena, float, (count * op.cells));
    op.means = arena_new0(tape->arena, float, op.cells);
    blend(&op);
    tape_record(tape, blend_backward, &op, sizeof op);
    return op.out;
}

typedef struct {
    Tensor *x, *out;
    float scale;
    const float *shares;
    const uint32_t *start;
} LogSum;

static void log_sum_backward(Tape *tape, const void *operands) {
    (void)tape;
    const LogSum *op = operands;
    for (size_t run = 0; run < op->out->rows; run++) {
        uint32_t first = op->start[run], count = op->start[run + 1] - first;
        vector_add(op->x->grads + first, op->scale * op->out->grads[run], op->shares + first,
                   count);
    }
}

Tensor *tape_log_sum(Tape *tape, Tensor *x, float scale, float *weights, const uint32_t *start,
                     size_t runs) {
    Tensor *out = tape_tensor(tape, runs, 1);
    for (size_t run = 0; run < out->rows; run++) {
        uint32_t first = start[run], count = start[run + 1] - first;
        for (uint32_t j = first; j < first + count; j++)
            weights[j] = logf(weights[j]) + scale * x->values[j];
        out->values[run] = count > 0 ? vector_softmax(weights + first, count) : 0;
    }
    TAPE_RECORD(tape, log_sum_backward, LogSum, x, out, scale, weights, start);
    return out;
}
