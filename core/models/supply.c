#include "core/models/supply.h"

#include <math.h>

Parameter supply_parameter(Supply supply, Parameter shape) {
    if (supply.fresh)
        return *parameters_add(supply.fresh, shape);
    const float *values = shelf_floats(supply.stored, shape.name, shape.rows, shape.columns);
    return (Parameter){.rows = shape.rows, .columns = shape.columns, .values = (float *)values};
}

Parameter supply_matrix(Supply supply, const char *name, uint32_t inputs, uint32_t outputs) {
    return supply_parameter(supply,
                            (Parameter){name, inputs, outputs, .spread = 1 / sqrtf((float)inputs)});
}

static Parameter supply_gates(Supply supply, Parameter shape, const char *part, uint32_t rows,
                              float spread) {
    g_autofree char *name = g_strconcat(shape.name, "_", part, NULL);
    return supply_parameter(
        supply, (Parameter){name, rows, N_GATES * shape.columns, spread, .pace = shape.pace});
}

Lstm supply_lstm(Supply supply, Parameter shape) {
    Lstm lstm;
    lstm.input = supply_gates(supply, shape, "input", shape.rows, shape.spread);
    lstm.recurrent = supply_gates(supply, shape, "recurrent", shape.columns, shape.spread);
    lstm.bias = supply_gates(supply, shape, "bias", 1, 0);
    // A fresh cell keeps most of what it holds, so that gradients reach far back.
    for (uint32_t i = 0; supply.fresh && i < shape.columns; i++)
        lstm.bias.values[GATE_FORGET * shape.columns + i] = 1;
    return lstm;
}
