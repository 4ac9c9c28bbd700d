#include "core/models/blend/member.h"

#include <math.h>

#include "core/math/vector.h"

bool member_store_table(const Material *material, SparseRecipe recipe, const char *name,
                        Arrays *arrays, Error *error) {
    recipe.size = material->data->n_items;
    recipe.cancelled = &material->lesson->watch->cancelled;
    g_auto(SparseMatrix) table = sparse_matrix_build(&recipe, material->lesson->pool);
    links_store(&table, name, arrays);
    return watch_continue(material->lesson->watch, error);
}

VECTORISED void squash(float *x, size_t count, float gain) {
    for (size_t i = 0; i < count; i++) {
        // A float's bits are its logarithm, with the mantissa's part straight instead of curved.
        float grown = 1 + fabsf(gain * x[i]);
        int32_t bits;
        memcpy(&bits, &grown, sizeof bits);
        float mantissa = (float)(bits & 0x7fffff) * 0x1p-23F;
        float doublings = (float)((bits >> 23) - 127) + mantissa * (4 - mantissa) / 3;
        x[i] = copysignf((float)M_LN2 * doublings, x[i]);
    }
}
