#include "core/math/parameters.h"

#include <assert.h>
#include <math.h>

#include "core/base/pages.h"
#include "core/math/vector.h"

// A short memory for squares suits rows that few steps touch.
static const float MEAN_DECAY = 0.9F, SQUARE_DECAY = 0.99F, EPSILON = 1e-8F;

// The rows of a step are scattered, so the update asks for each this many turns early.
enum { LOOK_AHEAD = 4 };

Parameter *parameters_add(Parameters *parameters, Parameter shape) {
    assert(parameters->count < MAX_PARAMETERS);
    size_t size = (size_t)shape.rows * shape.columns;
    shape.name = g_strdup(shape.name);
    shape.pace = shape.pace != 0 ? shape.pace : 1;
    shape.index = parameters->count;
    shape.values = pages_new(size, sizeof(float));
    shape.moments = pages_new(2 * size, sizeof(float));
    float width = shape.spread * sqrtf(12); // of a uniform distribution with that deviation
    for (size_t i = 0; i < size && width != 0; i++)
        shape.values[i] = width * (rng_uniform(&parameters->rng) - 0.5F);
    parameters->all[parameters->count] = shape;
    return &parameters->all[parameters->count++];
}

void parameters_clear(Parameters *parameters) {
    for (size_t i = 0; i < parameters->count; i++) {
        g_free((char *)parameters->all[i].name);
        pages_free(parameters->all[i].values);
        pages_free(parameters->all[i].moments);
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
            .values = pages_new(rows * columns, sizeof(float)),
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
        pages_free(each->values);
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

// One parameter's gradients, by shard.
typedef struct {
    const Parameter *parameter;
    size_t n_shards;
    const Gradient **shards;
} Shares;

// A row is updated once, in the turn of the first shard that touched it.
INLINE bool comes_first(Shares shares, size_t shard, Id row) {
    for (size_t earlier = 0; earlier < shard; earlier++)
        if (shares.shards[earlier]->places[row])
            return false;
    return true;
}

INLINE void prefetch_row(Shares shares, size_t first_shard, size_t row) {
    size_t size = shares.parameter->columns;
    vector_prefetch(shares.parameter->values + row * size, size);
    vector_prefetch(shares.parameter->moments + 2 * row * size, 2 * size);
    for (size_t shard = first_shard; shard < shares.n_shards; shard++) {
        const Gradient *gradient = shares.shards[shard];
        if (gradient->places[row])
            vector_prefetch(gradient->values + (gradient->places[row] - 1) * size, size);
    }
}

INLINE void update_row(const Update *update, Shares shares, size_t first_shard, size_t row) {
    const Parameter *parameter = shares.parameter;
    size_t size = parameter->columns;
    float *grads = NULL, penalty = 0;
    for (size_t shard = first_shard; shard < shares.n_shards; shard++) {
        const Gradient *gradient = shares.shards[shard];
        if (!gradient->places[row])
            continue;
        size_t place = gradient->places[row] - 1;
        penalty += gradient->penalties[place];
        if (grads)
            vector_add(grads, 1, gradient->values + place * size, size);
        else
            grads = gradient->values + place * size;
    }
    adam(parameter->values + row * size, parameter->moments + 2 * row * size, grads, size,
         penalty * update->regularisation, update->rate * parameter->pace);
}

INLINE void update_slice(const Update *update, Shares shares, size_t shard, size_t part,
                         Arena *scratch) {
    const Gradient *own = shares.shards[shard];
    size_t first = own->count * part / update->n_parts, count = 0;
    size_t end = own->count * (part + 1) / update->n_parts;
    Id *rows = arena_new(scratch, Id, end - first);
    for (size_t place = first; place < end; place++) {
        rows[count] = own->rows[place];
        count += comes_first(shares, shard, own->rows[place]);
    }
    for (size_t i = 0; i < count; i++) {
        if (i + LOOK_AHEAD < count)
            prefetch_row(shares, shard, rows[i + LOOK_AHEAD]);
        update_row(update, shares, shard, rows[i]);
    }
}

// A part takes the same slice of every shard's rows. No two parts write to one row.
VECTORISED static void update_part(void *context, size_t part, Arena *scratch) {
    const Update *update = context;
    const Gradient **shards = arena_new(scratch, const Gradient *, update->n_shards);
    for (size_t i = 0; i < update->parameters->count; i++) {
        for (size_t shard = 0; shard < update->n_shards; shard++)
            shards[shard] = &update->shards[shard]->all[i];
        Shares shares = {&update->parameters->all[i], update->n_shards, shards};
        for (size_t shard = 0; shard < update->n_shards; shard++)
            update_slice(update, shares, shard, part, scratch);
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
