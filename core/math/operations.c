// Each operation stands below its backward pass, which receives the same operands.
#include "core/math/operations.h"

#include <float.h>

#include "core/math/vector.h"

// Rows of a large table are rarely in the cache, so loops ask for them this many turns early.
enum { LOOK_AHEAD = 8 };

INLINE size_t picked(Picks picks, size_t i) {
    return picks.ids ? picks.ids[i] : i;
}

INLINE const float *picked_row(Picks picks, size_t i) {
    return tensor_row(picks.from, picked(picks, i));
}

INLINE float *picked_grad(Picks picks, size_t i) {
    return tensor_grad(picks.from, picked(picks, i));
}

INLINE void prefetch_ahead(Picks picks, size_t i, size_t count) {
    if (i + LOOK_AHEAD < count && picked(picks, i + LOOK_AHEAD) != NO_ID)
        vector_prefetch(picked_row(picks, i + LOOK_AHEAD), picks.from->columns);
}

typedef struct {
    Picks a, b;
    const Tensor *out;
} Picking;

VECTORISED static void gather_backward(Tape *tape G_GNUC_UNUSED, const void *operands) {
    const Picking *op = operands;
    for (size_t i = 0; i < op->out->rows; i++)
        if (picked(op->a, i) != NO_ID)
            vector_add(picked_grad(op->a, i), 1, tensor_grad(op->out, i), op->out->columns);
}

Tensor *tape_gather(Tape *tape, Tensor *from, const Id *ids, size_t count) {
    Picks picks = {from, ids};
    Tensor *out = tape_tensor(tape, count, from->columns);
    for (size_t i = 0; i < count; i++) {
        prefetch_ahead(picks, i, count);
        if (picked(picks, i) == NO_ID)
            memset(tensor_row(out, i), 0, out->columns * sizeof(float));
        else
            memcpy(tensor_row(out, i), picked_row(picks, i), out->columns * sizeof(float));
    }
    TAPE_RECORD(tape, gather_backward, Picking, .a = picks, .out = out);
    return out;
}

VECTORISED static void dots_backward(Tape *tape G_GNUC_UNUSED, const void *operands) {
    const Picking *op = operands;
    size_t size = op->a.from->columns;
    for (size_t i = 0; i < op->out->rows; i++) {
        vector_add(picked_grad(op->a, i), op->out->grads[i], picked_row(op->b, i), size);
        vector_add(picked_grad(op->b, i), op->out->grads[i], picked_row(op->a, i), size);
    }
}

VECTORISED Tensor *tape_dots(Tape *tape, Picks a, Picks b, size_t count) {
    Tensor *out = tape_tensor(tape, count, 1);
    for (size_t i = 0; i < count; i++) {
        prefetch_ahead(b, i, count);
        out->values[i] = vector_dot(picked_row(a, i), picked_row(b, i), a.from->columns);
    }
    TAPE_RECORD(tape, dots_backward, Picking, a, b, out);
    return out;
}

typedef struct {
    Picks base, terms;
    const Tensor *weights, *out;
    const uint32_t *start;
} Mix;

VECTORISED static void mix_backward(Tape *tape G_GNUC_UNUSED, const void *operands) {
    const Mix *op = operands;
    size_t size = op->out->columns;
    for (size_t run = 0; run < op->out->rows; run++) {
        const float *grad = tensor_grad(op->out, run);
        if (op->base.from)
            vector_add(picked_grad(op->base, run), 1, grad, size);
        for (size_t j = op->start[run]; j < op->start[run + 1]; j++) {
            op->weights->grads[j] += vector_dot(grad, picked_row(op->terms, j), size);
            vector_add(picked_grad(op->terms, j), op->weights->values[j], grad, size);
        }
    }
}

VECTORISED Tensor *tape_mix(Tape *tape, Picks base, Picks terms, Tensor *weights,
                            const uint32_t *start, size_t runs) {
    size_t size = terms.from->columns;
    Tensor *out = tape_tensor(tape, runs, size);
    for (size_t run = 0; run < runs; run++) {
        float *sum = tensor_row(out, run);
        if (base.from) {
            prefetch_ahead(base, run, runs);
            memcpy(sum, picked_row(base, run), size * sizeof(float));
        } else {
            memset(sum, 0, size * sizeof(float));
        }
        size_t first = start[run];
        for (size_t j = first; j < start[run + 1]; j++)
            prefetch_ahead(terms, j, start[runs]);
        vector_add_rows(sum, tensor_row(terms.from, terms.ids ? 0 : first),
                        terms.ids ? terms.ids + first : NULL, weights->values + first,
                        start[run + 1] - first, size);
    }
    TAPE_RECORD(tape, mix_backward, Mix, base, terms, weights, out, start);
    return out;
}

static void cells_backward(Tape *tape G_GNUC_UNUSED, const void *operands) {
    const Picking *op = operands;
    for (size_t i = 0; i < op->out->rows; i++)
        op->a.from->grads[op->a.ids[i]] += op->out->grads[i];
}

Tensor *tape_cells(Tape *tape, Tensor *from, const uint32_t *places, size_t count) {
    Tensor *out = tape_tensor(tape, count, 1);
    for (size_t i = 0; i < count; i++)
        out->values[i] = from->values[places[i]];
    TAPE_RECORD(tape, cells_backward, Picking, .a = {from, places}, .out = out);
    return out;
}

static float *transposed(const Tensor *tensor, Arena *arena) {
    float *values = arena_new(arena, float, tensor_size(tensor));
    for (size_t row = 0; row < tensor->rows; row++)
        for (size_t column = 0; column < tensor->columns; column++)
            values[column * tensor->rows + row] = tensor_row(tensor, row)[column];
    return values;
}

typedef struct {
    const Tensor *a, *b, *bias, *out;
    float scale;
} Binary;

VECTORISED static void linear_backward(Tape *tape, const void *operands) {
    const Binary *op = operands;
    size_t rows = op->a->rows, inputs = op->a->columns, outputs = op->out->columns;
    matrix_apply(op->out->grads, rows, transposed(op->b, tape->arena), outputs, inputs,
                 op->a->grads);
    matrix_correlate(op->a->values, inputs, op->out->grads, outputs, rows, op->b->grads);
    for (size_t row = 0; op->bias && row < op->out->rows; row++)
        vector_add(op->bias->grads, 1, tensor_grad(op->out, row), op->out->columns);
}

Tensor *tape_linear(Tape *tape, Tensor *x, Tensor *weights, Tensor *bias) {
    Tensor *out = tape_tensor(tape, x->rows, weights->columns);
    if (bias)
        for (size_t row = 0; row < out->rows; row++)
            memcpy(tensor_row(out, row), bias->values, out->columns * sizeof(float));
    else
        memset(out->values, 0, tensor_size(out) * sizeof(float));
    matrix_apply(x->values, x->rows, weights->values, x->columns, out->columns, out->values);
    TAPE_RECORD(tape, linear_backward, Binary, .a = x, .b = weights, .bias = bias, .out = out);
    return out;
}

// A cross product works through copies of this many rows at a time, which stay in the nearest
// cache.
enum { CHUNK = 24 };

INLINE void copy_chunk(Picks picks, size_t first, size_t count, float *chunk) {
    size_t size = picks.from->columns;
    for (size_t i = first; i < MIN(first + CHUNK, count); i++) {
        if (i + CHUNK < count)
            vector_prefetch(picked_row(picks, i + CHUNK), size);
        memcpy(chunk + (i - first) * size, picked_row(picks, i), size * sizeof(float));
    }
}

VECTORISED static void cross_backward(Tape *tape, const void *operands) {
    const Picking *op = operands;
    const Tensor *b = op->b.from;
    size_t count = op->out->rows, size = b->columns;
    float *chunk = arena_alloc(tape->arena, CHUNK, size * sizeof(float)), *targets[CHUNK];
    for (size_t first = 0; first < count; first += CHUNK) {
        size_t rows = MIN(CHUNK, count - first);
        for (size_t i = 0; i < rows; i++)
            vector_prefetch(targets[i] = picked_grad(op->a, first + i), size);
        copy_chunk(op->a, first, count, chunk);
        matrix_correlate(tensor_grad(op->out, first), b->rows, chunk, size, rows, b->grads);
        memset(chunk, 0, rows * size * sizeof(float));
        matrix_apply(tensor_grad(op->out, first), rows, b->values, b->rows, size, chunk);
        for (size_t i = 0; i < rows; i++)
            vector_add(targets[i], 1, chunk + i * size, size);
    }
}

Tensor *tape_cross_rows(Tape *tape, Picks a, size_t count, Tensor *b) {
    Tensor *out = tape_tensor(tape, count, b->rows);
    TAPE_RECORD(tape, cross_backward, Picking, a, {b, NULL}, out);
    if (count < LANES || b->rows % LANES) {
        for (size_t row = 0; row < count; row++)
            matrix_dots(b->values, b->rows, b->columns, picked_row(a, row), tensor_row(out, row));
        return out;
    }
    const float *columns = transposed(b, tape->arena);
    float *chunk = arena_alloc(tape->arena, CHUNK, b->columns * sizeof(float));
    memset(out->values, 0, tensor_size(out) * sizeof(float));
    for (size_t first = 0; first < count; first += CHUNK) {
        copy_chunk(a, first, count, chunk);
        matrix_apply(chunk, MIN(CHUNK, count - first), columns, b->columns, b->rows,
                     tensor_row(out, first));
    }
    return out;
}

Tensor *tape_cross(Tape *tape, Tensor *a, Tensor *b) {
    return tape_cross_rows(tape, (Picks){a, NULL}, a->rows, b);
}

VECTORISED static void add_backward(Tape *tape G_GNUC_UNUSED, const void *operands) {
    const Binary *op = operands;
    vector_add(op->a->grads, 1, op->out->grads, tensor_size(op->out));
    vector_add(op->b->grads, op->scale, op->out->grads, tensor_size(op->out));
}

VECTORISED Tensor *tape_add(Tape *tape, Tensor *a, float scale, Tensor *b) {
    Tensor *out = tape_tensor(tape, a->rows, a->columns);
    for (size_t i = 0; i < tensor_size(out); i++)
        out->values[i] = a->values[i] + scale * b->values[i];
    TAPE_RECORD(tape, add_backward, Binary, .a = a, .b = b, .out = out, .scale = scale);
    return out;
}

typedef struct {
    const Tensor *x, *out;
    const uint32_t *start;
    size_t runs;
} Softmax;

static void softmax_backward(Tape *tape G_GNUC_UNUSED, const void *operands) {
    const Softmax *op = operands;
    const float *shares = op->out->values, *grads = op->out->grads;
    for (size_t run = 0; run < op->runs; run++) {
        float mean = 0;
        for (size_t j = op->start[run]; j < op->start[run + 1]; j++)
            mean += shares[j] * grads[j];
        for (size_t j = op->start[run]; j < op->start[run + 1]; j++)
            op->x->grads[j] += shares[j] * (grads[j] - mean);
    }
}

VECTORISED static void exponentiate(float *x, size_t size) {
    for (size_t i = 0; i < size; i++)
        x[i] = fast_exp(x[i]);
}

// Runs are short, so the exponentials of all of them share one vector loop.
Tensor *tape_softmax(Tape *tape, Tensor *x, const uint32_t *start, size_t runs) {
    Tensor *out = tape_tensor(tape, x->rows, x->columns);
    for (size_t run = 0; run < runs; run++) {
        float highest = -FLT_MAX;
        for (size_t j = start[run]; j < start[run + 1]; j++)
            highest = MAX(highest, x->values[j]);
        for (size_t j = start[run]; j < start[run + 1]; j++)
            out->values[j] = x->values[j] - highest;
    }
    exponentiate(out->values, start[runs]);
    for (size_t run = 0; run < runs; run++) {
        float sum = 0;
        for (size_t j = start[run]; j < start[run + 1]; j++)
            sum += out->values[j];
        for (size_t j = start[run]; j < start[run + 1]; j++)
            out->values[j] /= sum;
    }
    TAPE_RECORD(tape, softmax_backward, Softmax, x, out, start, runs);
    return out;
}

VECTORISED static void relu_backward(Tape *tape G_GNUC_UNUSED, const void *operands) {
    const Tensor *x = operands;
    for (size_t i = 0; i < tensor_size(x); i++)
        x->grads[i] = x->values[i] > 0 ? x->grads[i] : 0;
}

Tensor *tape_relu(Tape *tape, Tensor *x) {
    vector_relu(x->values, tensor_size(x));
    tape_record(tape, relu_backward, x, sizeof *x);
    return x;
}

VECTORISED static void tanh_backward(Tape *tape G_GNUC_UNUSED, const void *operands) {
    const Tensor *x = operands;
    for (size_t i = 0; i < tensor_size(x); i++)
        x->grads[i] *= 1 - x->values[i] * x->values[i];
}

Tensor *tape_tanh(Tape *tape, Tensor *x) {
    vector_tanh(x->values, tensor_size(x));
    tape_record(tape, tanh_backward, x, sizeof *x);
    return x;
}

typedef struct {
    const Tensor *x, *out;
    uint32_t seed;
    float rate;
} Dropout;

// A hash of the position, so that the loops vectorise and no mask is kept.
INLINE float dropout_factor(uint32_t seed, float rate, size_t position) {
    uint32_t hash = (seed + (uint32_t)position) * 0x9e3779b1U;
    hash = (hash ^ (hash >> 16)) * 0x85ebca6bU;
    hash = (hash ^ (hash >> 13)) * 0xc2b2ae35U;
    return (float)(int32_t)(hash >> 8) * 0x1p-24F < rate ? 0 : 1 / (1 - rate);
}

VECTORISED static void dropout_backward(Tape *tape G_GNUC_UNUSED, const void *operands) {
    Dropout op = *(const Dropout *)operands;
    for (size_t i = 0; i < tensor_size(op.x); i++)
        op.x->grads[i] += op.out->grads[i] * dropout_factor(op.seed, op.rate, i);
}

VECTORISED Tensor *tape_dropout(Tape *tape, Tensor *x, float rate) {
    if (!tape->gradients || rate == 0)
        return x;
    Tensor *out = tape_tensor(tape, x->rows, x->columns);
    uint32_t seed = (uint32_t)rng_next(&tape->rng);
    for (size_t i = 0; i < tensor_size(x); i++)
        out->values[i] = x->values[i] * dropout_factor(seed, rate, i);
    TAPE_RECORD(tape, dropout_backward, Dropout, x, out, seed, rate);
    return out;
}
