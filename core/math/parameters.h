// What a network learns, and Adam on the rows that a step touched.
//
// Each thread of a step collects Gradients of its own while the parameters stand still. Then
// parameters_update adds them up in a fixed order, so that timing never changes the result.
#pragma once

#include "core/base/pool.h"
#include "core/base/rng.h"

enum { MAX_PARAMETERS = 40 };

typedef struct {
    const char *name; // of its stored array
    uint32_t rows, columns;
    float spread;   // the deviation of its random starting values; 0 starts it at zero
    float pace;     // multiplies the learning rate; 0 stands for 1
    bool per_user;  // row u is about user u
    bool transient; // serving does not need it, so it is not stored

    // Filled in by parameters_add.
    size_t index;
    float *values;  // [rows][columns]
    float *moments; // [rows][2][columns]
} Parameter;

// Zero-initialised but for `rng`, it is empty and ready.
typedef struct {
    Rng rng;
    size_t count, steps;
    Parameter all[MAX_PARAMETERS];
} Parameters;

// The name is copied. The caller may overwrite the starting values.
Parameter *parameters_add(Parameters *parameters, Parameter shape);
void parameters_clear(Parameters *parameters);

// One thread's gradient of one parameter: only the rows that it touched, in order of first touch.
typedef struct {
    uint32_t count, columns;
    uint32_t *places; // [rows]; one more than the row's place below, or 0
    Id *rows;         // [count]
    float *values;    // [count][columns]
    float *penalties; // [count]; the weight of half the row's squared length in the loss
} Gradient;

typedef struct {
    size_t count;
    Gradient all[MAX_PARAMETERS]; // by Parameter.index
} Gradients;

Gradients *gradients_new(const Parameters *parameters);
void gradients_reset(Gradients *gradients);
void gradients_free(Gradients *gradients);

uint32_t gradient_touch(Gradient *gradient, Id row);

// The place of a row, which starts at zero.
static inline uint32_t gradient_place(Gradient *gradient, Id row) {
    uint32_t place = gradient->places[row];
    return place ? place - 1 : gradient_touch(gradient, row);
}

static inline float *gradient_row(Gradient *gradient, Id row) {
    return gradient->values + (size_t)gradient_place(gradient, row) * gradient->columns;
}

// One step of Adam along the sum of `shards`, with their penalties multiplied by `regularisation`.
void parameters_update(Parameters *parameters, Gradients *const *shards, size_t n_shards,
                       float rate, float regularisation, Pool *pool);
