// Lets a model list its parameters once, for learning and for serving.
#pragma once

#include "core/math/lstm.h"
#include "core/models/arrays.h"

// Exactly one of the two is set.
typedef struct {
    Parameters *fresh; // receives each parameter, at its starting values
    Shelf *stored;     // has the learnt values, which suit only a tape that does not record
} Supply;

Parameter supply_parameter(Supply supply, Parameter shape);

// A matrix whose starting values keep the length of what it multiplies.
Parameter supply_matrix(Supply supply, const char *name, uint32_t inputs, uint32_t outputs);

// Takes shape.rows inputs and has shape.columns states. Its arrays are NAME_input, NAME_recurrent
// and NAME_bias.
Lstm supply_lstm(Supply supply, Parameter shape);
