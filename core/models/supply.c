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

Lstm supply_lstm(Supply supply, const char *name, uint32_t inputs, uint32_t size) {
    g_autofree char *input = g_strconcat(name, "_input", NULL);
    g_autofree char *recurrent = g_strconcat(name, "_recurrent", NULL);
    g_autofree char *bias = g_strconcat(name, "_bias", NULL);
    Lstm lstm;
    lstm.input = supply_matrix(supply, input, inputs, N_GATES * size);
    lstm.recurrent = supply_matrix(supply, recurrent, size, N_GATES * size);
    lstm.bias = supply_parameter(supply, (Parameter){bias, 1, .columns = N_GATES * size});
    // A fresh cell keeps most of what it holds, so that gradients reach far back.
    for (uint32_t i = 0; supply.fresh && i < size; i++)
        lstm.bias.values[GATE_FORGET * size + i] = 1;
    return lstm;
}
