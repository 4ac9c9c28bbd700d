// An eager tape: an operation computes its result at once, and records how to pass gradients back.
// A tape belongs to one thread, and all its tensors live in its arena.
//
// Any file may define an operation: make the result with tape_tensor, fill it in, and hand
// tape_record a function that adds to the gradients of the inputs.
#pragma once

#include "core/math/parameters.h"

typedef struct {
    size_t rows, columns;
    float *values;
    float *grads;     // beside `values`; NULL in a table, and when the tape does not record
    Gradient *sparse; // where a table's gradient goes
} Tensor;

typedef struct TapeEntry TapeEntry;

// With only `arena` set, it computes values and records nothing. That takes no lock.
typedef struct {
    Arena *arena;
    Gradients *gradients; // not NULL while training: the tape records, and dropout is on
    Rng rng;              // for dropout and sampling
    Pool *pool;           // not NULL when this tape has the step to itself, and may fan out
    double loss;          // summed over...
    double events;        // ...this many predictions
    TapeEntry *last;
} Tape;

// The values are not initialised, and the gradients are zero.
Tensor *tape_tensor(Tape *tape, size_t rows, size_t columns);

// Has tape_backward call `backward` with a copy of `operands`. What they point to must last.
typedef void (*Backward)(Tape *tape, const void *operands);
void tape_record(Tape *tape, Backward backward, const void *operands, size_t size);
#define TAPE_RECORD(tape, backward, Type, ...)                                                     \
    tape_record(tape, backward, &(Type){__VA_ARGS__}, sizeof(Type))

// Runs the record from its end. Losses have already put their gradients on their inputs.
void tape_backward(Tape *tape);

// A parameter as an input of any operation. Every row counts as touched.
Tensor *tape_parameter(Tape *tape, const Parameter *parameter);

// A parameter of which a step uses few rows. It costs nothing, and only operations that take row
// numbers accept it.
Tensor *tape_table(Tape *tape, const Parameter *parameter);

// Borrows values, such as those of a stored model, for a tape that does not record.
Tensor *tape_constant(Tape *tape, const float *values, size_t rows, size_t columns);

// Adds weight · regularisation · |row|²/2 to what is minimised, though not to tape->loss. Weights
// should sum to about 1 for each prediction and role, such as user or item.
static inline void tape_penalise(Tensor *table, Id row, float weight) {
    if (table->sparse)
        table->sparse->penalties[gradient_place(table->sparse, row)] += weight;
}

static inline size_t tensor_size(const Tensor *tensor) {
    return tensor->rows * tensor->columns;
}

static inline float *tensor_row(const Tensor *tensor, size_t row) {
    return tensor->values + row * tensor->columns;
}

// Where to add the gradient of a row, in a table or any other tensor.
static inline float *tensor_grad(const Tensor *tensor, size_t row) {
    return tensor->sparse ? gradient_row(tensor->sparse, (Id)row)
                          : tensor->grads + row * tensor->columns;
}
