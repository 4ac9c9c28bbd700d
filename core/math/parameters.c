#include "core/math/parameters.h"

#include <assert.h>
#include <math.h>

#include "core/math/vector.h"

// A short memory for squares suits rows that few steps touch.
static const float MEAN_DECAY = 0.9F, SQUARE_DECAY = 0.99F, EPSILON = 1e-8F;

enum { CACHE_LINE = 64 };

Parameter *parameters_add(Parameters *parameters, Parameter shape) {
    assert(parameters->count < MAX_PARAMETERS);
    size_t size = (size_t)shape.rows * shape.columns;
    shape.name = g_strdup(shape.name);
    shape.pace = shape.pace != 0 ? shape.pace : 1;
    shape.index = parameters->count;
    shape.values = g_aligned_alloc0(size + 1, sizeof(float), CACHE_LINE);
    shape.moments = g_aligned_alloc0(2 * size + 1, sizeof(float), CACHE_LINE);
    float width = shape.spread * sqrtf(12); // of a uniform distribution with that deviation
    for (size_t i = 0; i < size && width != 0; i++)
        shape.values[i] = width * (rng_uniform(&parameters->rng) - 0.5F);
    parameters->all[parameters->count] = shape;
    return &parameters->all[parameters->count++];
}

void parameters_clear(Parameters *parameters) {
    for (size_t i = 0; i < parameters->count; i++) {
        g_free((char *)parameters->all[i].name);
        g_aligned_free(parameters->all[i].values);
        g_aligned_free(parameters->all[i].moments);
    }
    parameters->count = 0;
}

// There is room for every row, but only the pages that a step fills become resident.
Gradients *gradients_new(const Parameters *parameters) {
    Gradients *gradients = g_new0(Gradients, 1);
    gradients->count = parameters->count;
    for (size_t i = 0; i < parameters->count; i++) {
        size_t rows = parameters->all[i].rows, columns = parameters->all[i].columns;
        gradients->all[i] = (Gradient){
            .columns = (uint32_t)columns,
            .places = g_new0(uint32_t, rows),
            .rows = g_new(Id, rows),
            .values = g_aligned_alloc(rows * columns + 1, sizeof(float), CACHE_LINE),
            .penalties = g_new(float, rows),
        };
    }
    return gradients;
}

void gradients_reset(Gradients *gradients) {
    for (Gradient *each = gradients->all; each < gradients->all + gradients->count; each++)
        while (each->count)
            each->places[each->rows[--each->count]] = 0;
}

void gradients_free(Gradients *gradients) {
    for (Gradient *each = gradients->all; each < gradients->all + gradients->count; each++) {
        g_free(each->places);
        g_free(each->rows);
        g_aligned_free(each->values);
        g_free(each->penalties);
    }
    g_free(gradients);
}

uint32_t gradient_touch(Gradient *gradient, Id row) {
    uint32_t place = gradient->count++;
    gradient->places[row] = place + 1;
    gradient->rows[place] = row;
    gradient->penalties[place] = 0;
    memset(gradient->values + (size_t)place * gradient->columns, 0,
           gradient->columns * sizeof(float));
    return place;
}

typedef struct {
    Parameters *parameters;
    Gradients *const *shards;
    size_t n_shards, n_parts;
    float rate, regularisation;
} Update;

INLINE void adam(float *restrict values, float *restrict moments, const float *restrict grads,
                 size_t size, float penalty, float rate) {
    for (size_t i = 0; i < size; i++) {
        float grad = grads[i] + penalty * values[i];
        float mean = MEAN_DECAY * moments[i] + (1 - MEAN_DECAY) * grad;
        float square = SQUARE_DECAY * moments[size + i] + (1 - SQUARE_DECAY) * grad * grad;
        moments[i] = mean;
        moments[size + i] = square;
        values[i] -= rate * mean / (sqrtf(square) + EPSILON);
    }
}

// The first shard that touched a row collects the later ones' gradients and updates it.
INLINE void update_row(const Update *update, const Parameter *parameter, size_t shard,
                       uint32_t place) {
    const Gradient *own = &update->shards[shard]->all[parameter->index];
    size_t row = own->rows[place], size = parameter->columns;
    for (size_t earlier = 0; earlier < shard; earlier++)
        if (update->shards[earlier]->all[parameter->index].places[row])
            return;
    float *grads = own->values + place * size;
    float penalty = own->penalties[place];
    for (size_t later = shard + 1; later < update->n_shards; later++) {
        const Gradient *other = &update->shards[later]->all[parameter->index];
        if (!other->places[row])
            continue;
        vector_add(grads, 1, other->values + (other->places[row] - 1) * size, size);
        penalty += other->penalties[other->places[row] - 1];
    }
    adam(parameter->values + row * size, parameter->moments + 2 * row * size, grads, size,
         penalty * update->regularisation, update->rate * parameter->pace);
}

// A part takes the same slice of every shard's rows. No two parts write to one row.
VECTORISED static void update_part(void *context, size_t part, Arena *scratch G_GNUC_UNUSED) {
    const Update *update = context;
    for (size_t i = 0; i < update->parameters->count; i++) {
        for (size_t shard = 0; shard < update->n_shards; shard++) {
            size_t count = update->shards[shard]->all[i].count;
            size_t end = count * (part + 1) / update->n_parts;
            for (size_t place = count * part / update->n_parts; place < end; place++)
                update_row(update, &update->parameters->all[i], shard, (uint32_t)place);
        }
    }
}

void parameters_update(Parameters *parameters, Gradients *const *shards, size_t n_shards,
                       float rate, float regularisation, Pool *pool) {
    float steps = (float)++parameters->steps;
    float unbias = sqrtf(1 - powf(SQUARE_DECAY, steps)) / (1 - powf(MEAN_DECAY, steps));
    Update update = {parameters,    shards,        n_shards, 2 * pool_threads(pool),
                     rate * unbias, regularisation};
    pool_run(pool, update.n_parts, update_part, &update);
}
