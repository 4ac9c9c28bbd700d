// The features of a history are its mean item vector, once weighted for long histories and once for
// short ones, whose noisy means deserve less trust, and a constant.
#include "core/models/fold_in.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

#include "core/base/rng.h"
#include "core/learn/numbering.h"
#include "core/math/vector.h"

static const float HALF_LONG = 8; // a history of this length is as much long as short
static const float RIDGE = 0.01F; // relative to the features' mean square
enum { MOST_USERS = 3000 };

static size_t n_features(size_t size) {
    return 2 * size + 1;
}

// features += scale · the features of `likes`
VECTORISED static void add_features(float *features, float scale, Likes likes, const float *items,
                                    size_t size, Arena *arena) {
    float *sum = arena_new0(arena, float, size), total = 0;
    for (size_t i = 0; i < likes.count; i++) {
        float weight = likes.weights ? likes.weights[i] : 1;
        vector_add(sum, weight, items + likes.items[i] * size, size);
        total += weight;
    }
    float length = (float)likes.count / ((float)likes.count + HALF_LONG);
    float share = total > 0 ? scale / total : 0;
    vector_add(features, share * length, sum, size);
    vector_add(features + size, share * (1 - length), sum, size);
    features[2 * size] += scale;
}

// map[features][size] minimises |x·map − y|² with a ridge.
static void regress(const float *x, const float *y, int rows, int size, float *map, Arena *arena) {
    int width = (int)n_features((size_t)size);
    float *gram = arena_alloc0(arena, (size_t)width, width * sizeof(float)), trace = 0;
    cblas_ssyrk(CblasRowMajor, CblasUpper, CblasTrans, width, rows, 1, x, width, 0, gram, width);
    cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, width, size, rows, 1, x, width, y, size, 0,
                map, size);
    for (int i = 0; i + 1 < width; i++)
        trace += gram[i * width + i];
    for (int i = 0; i < width; i++)
        gram[i * width + i] += RIDGE * trace / (float)width + 1e-6F;
    LAPACKE_sposv(LAPACK_ROW_MAJOR, 'U', width, size, gram, width, map, size);
}

// Each sampled user gives two examples: their whole history, and a random part of it.
void fold_in_freeze(const Dataset *learnt, const float *users, const float *items, size_t size,
                    Arrays *arrays) {
    g_auto(Arena) arena = {0};
    size_t width = n_features(size), rows = 0, sampled = MIN(learnt->n_users, MOST_USERS);
    float *x = arena_alloc0(&arena, 2 * sampled, width * sizeof(float));
    float *y = arena_alloc(&arena, 2 * sampled, size * sizeof(float));
    for (size_t i = 0; i < sampled; i++) {
        Id user = (Id)(i * learnt->n_users / sampled);
        uint32_t count = rows_length(&learnt->likes, user);
        Id *liked = arena_copy(&arena, rows_at(&learnt->likes, user), count, sizeof(Id));
        Rng rng = rng_new(0, user);
        rng_shuffle(&rng, liked, count);
        size_t lengths[] = {count, (size_t)powf((float)count, rng_uniform(&rng))};
        for (size_t j = 0; j < 2 && count; j++, rows++) {
            add_features(x + rows * width, 1, (Likes){.count = lengths[j], .items = liked}, items,
                         size, &arena);
            memcpy(y + rows * size, users + user * size, size * sizeof(float));
        }
    }
    Array *map = arrays_add(arrays, "fold_in", ARRAY_FLOAT, (uint32_t)width, (uint32_t)size, NULL);
    if (rows)
        regress(x, y, (int)rows, (int)size, map->values, &arena);
}

FoldIn fold_in_open(const Setting *setting, Shelf *shelf, const float *users, const float *items,
                    size_t size) {
    const float *map = shelf_floats(shelf, "fold_in", (uint32_t)n_features(size), (uint32_t)size);
    return (FoldIn){setting, users, items, map, size};
}

static float overlap(Likes before, Likes now, Arena *arena) {
    Numbering both = numbering_new(before.count + now.count, arena);
    for (size_t i = 0; i < before.count; i++)
        numbering_add(&both, before.items[i]);
    for (size_t i = 0; i < now.count; i++)
        numbering_add(&both, now.items[i]);
    return (float)(before.count + now.count - both.count) / (float)MAX(both.count, 1);
}

// What training learnt about a user beyond the map stays, as far as their likes are the same.
const float *fold_in_vector(const FoldIn *fold, const Taste *taste, Arena *arena) {
    size_t size = fold->size;
    if (taste->user != NO_ID && !taste->changed)
        return fold->users + taste->user * size;

    float *features = arena_new0(arena, float, n_features(size));
    float *vector = arena_new0(arena, float, size);
    Likes now = taste->likes;
    if (taste->user != NO_ID) {
        const Rows *learnt = &fold->setting->likes;
        Likes before = {.count = rows_length(learnt, taste->user),
                        .items = rows_at(learnt, taste->user)};
        float kept = overlap(before, now, arena);
        vector_add(vector, kept, fold->users + taste->user * size, size);
        add_features(features, -kept, before, fold->items, size, arena);
        now.weights = NULL; // the earlier ones are not stored, and the two must compare
    }
    add_features(features, 1, now, fold->items, size, arena);
    matrix_apply(features, 1, fold->map, n_features(size), size, vector);
    return vector;
}
