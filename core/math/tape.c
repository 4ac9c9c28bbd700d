#include "core/math/tape.h"

#include "core/math/vector.h"

struct TapeEntry {
    TapeEntry *previous;
    Backward backward;
    const void *operands;
};

Tensor *tape_constant(Tape *tape, const float *values, size_t rows, size_t columns) {
    Tensor *tensor = arena_new(tape->arena, Tensor, 1);
    *tensor = (Tensor){.rows = rows, .columns = columns, .values = (float *)values};
    return tensor;
}

static Tensor *with_grads(Tape *tape, Tensor *tensor) {
    if (tape->gradients)
        tensor->grads = arena_new0(tape->arena, float, tensor_size(tensor));
    return tensor;
}

Tensor *tape_tensor(Tape *tape, size_t rows, size_t columns) {
    size_t size = rows * columns;
    return with_grads(tape,
                      tape_constant(tape, arena_new(tape->arena, float, size), rows, columns));
}

void tape_record(Tape *tape, Backward backward, const void *operands, size_t size) {
    if (!tape->gradients)
        return;
    TapeEntry *entry = arena_new(tape->arena, TapeEntry, 1);
    *entry = (TapeEntry){tape->last, backward, arena_copy(tape->arena, operands, 1, size)};
    tape->last = entry;
}

void tape_backward(Tape *tape) {
    for (; tape->last; tape->last = tape->last->previous)
        tape->last->backward(tape, tape->last->operands);
}

Tensor *tape_table(Tape *tape, const Parameter *parameter) {
    Tensor *table = tape_constant(tape, parameter->values, parameter->rows, parameter->columns);
    table->sparse = tape->gradients ? &tape->gradients->all[parameter->index] : NULL;
    return table;
}

typedef struct {
    const Tensor *whole;
    size_t index;
} Whole;

VECTORISED static void parameter_backward(Tape *tape, const void *operands) {
    const Whole *op = operands;
    for (Id row = 0; row < op->whole->rows; row++)
        vector_add(gradient_row(&tape->gradients->all[op->index], row), 1,
                   tensor_grad(op->whole, row), op->whole->columns);
}

Tensor *tape_parameter(Tape *tape, const Parameter *parameter) {
    Tensor *whole = tape_constant(tape, parameter->values, parameter->rows, parameter->columns);
    TAPE_RECORD(tape, parameter_backward, Whole, whole, parameter->index);
    return with_grads(tape, whole);
}
