// G is symmetric, so gradients pass back through the very same product.
#include "core/math/low_pass.h"

#include "core/math/vector.h"

enum { NODES_PER_TASK = 128, BLOCK = 8, PREFETCHED = 8 };

// out += (own + scales · A · other_scales · other) / 2, for the nodes of one side.
typedef struct {
    const Side *side, *other_side;
    const float *own, *other;
    float *out;
} Product;

// Sums BLOCK vectors of columns over all the neighbours, in registers.
INLINE void add_block(const Product *product, Id node, size_t size, size_t column, float scale) {
    const Rows *rows = &product->side->neighbours;
    uint32_t last = rows_total(rows) - 1;
    Lanes sums[BLOCK] = {0};
    for (uint32_t at = rows->start[node]; at < rows->start[node + 1]; at++) {
        const float *ahead = product->other + rows->ids[MIN(at + PREFETCHED, last)] * size + column;
        const Lanes *values = (const Lanes *)(product->other + rows->ids[at] * size + column);
        float weight = product->other_side->scales[rows->ids[at]];
        for (size_t b = 0; b < BLOCK; b += 2)
            __builtin_prefetch(ahead + b * LANES);
        for (size_t b = 0; b < BLOCK; b++)
            sums[b] += weight * values[b];
    }
    Lanes *out = (Lanes *)(product->out + node * size + column);
    for (size_t b = 0; b < BLOCK; b++)
        out[b] += scale * sums[b];
}

VECTORISED static void multiply_some(void *context, size_t index, Arena *scratch) {
    (void)scratch;
    const Product *product = context;
    const Rows *rows = &product->side->neighbours;
    size_t size = product->side->signal->columns, blocked = size - size % ((size_t)BLOCK * LANES);
    size_t end = MIN(rows->count, (index + 1) * NODES_PER_TASK);
    for (Id node = (Id)index * NODES_PER_TASK; node < end; node++) {
        float *out = product->out + node * size, scale = product->side->scales[node] / 2;
        vector_add(out, 0.5F, product->own + node * size, size);
        for (size_t column = 0; column < blocked; column += (size_t)BLOCK * LANES)
            add_block(product, node, size, column, scale);
        for (uint32_t at = rows->start[node]; blocked < size && at < rows->start[node + 1]; at++)
            vector_add(out + blocked, scale * product->other_side->scales[rows->ids[at]],
                       product->other + rows->ids[at] * size + blocked, size - blocked);
    }
}

static void multiply(Pool *pool, Product product) {
    size_t tasks = (product.side->neighbours.count + NODES_PER_TASK - 1) / NODES_PER_TASK;
    if (pool)
        pool_run(pool, tasks, multiply_some, &product);
    else
        for (size_t task = 0; task < tasks; task++)
            multiply_some(&product, task, NULL);
}

typedef struct {
    Side sides[2];
    Tensor *out[2];
} LowPass;

static void low_pass_backward(Tape *tape, const void *operands) {
    const LowPass *op = operands;
    for (size_t s = 0; s < 2; s++)
        multiply(tape->pool, (Product){&op->sides[s], &op->sides[1 - s], op->out[s]->grads,
                                       op->out[1 - s]->grads, op->sides[s].signal->grads});
}

void tape_low_pass(Tape *tape, Side sides[2]) {
    LowPass op = {.sides = {sides[0], sides[1]}};
    for (size_t s = 0; s < 2; s++) {
        const Tensor *own = op.sides[s].signal, *other = op.sides[1 - s].signal;
        Tensor *out = tape_tensor(tape, own->rows, own->columns);
        memset(out->values, 0, own->rows * own->columns * sizeof(float));
        multiply(tape->pool, (Product){&op.sides[s], &op.sides[1 - s], own->values, other->values,
                                       out->values});
        sides[s].signal = op.out[s] = out;
    }
    tape_record(tape, low_pass_backward, &op, sizeof op);
}
