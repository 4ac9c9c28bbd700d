// The arithmetic under the item-to-item models, against plain loops and the defining equations.
#include "core/math/inverse.h"
#include "core/models/links/regression.h"
#include "tests/unit/near.h"
#include "tests/unit/simulated.h"
#include "tests/unit/training.h"

static void tallies_add_up_alike_with_and_without_slots(void **state) {
    (void)state;
    enum { LIMIT = 500, COUNT = 60, ROWS = 6, CHANNELS = 2 };
    g_auto(Arena) arena = {0};
    Tally tallies[] = {tally_new(LIMIT, CHANNELS, 1, (size_t)ROWS * COUNT, &arena),
                       tally_new(LIMIT, CHANNELS, LIMIT, LIMIT, &arena)};
    assert_true(tallies[0].slots && !tallies[1].slots);
    float expected[CHANNELS][LIMIT] = {0};
    Rng rng = rng_new(1, 0);
    for (size_t row = 0; row < ROWS; row++) {
        Id ids[COUNT];
        float values[COUNT];
        for (size_t i = 0; i < COUNT; i++) {
            ids[i] = (Id)((row + i * (LIMIT / COUNT) + rng_below(&rng, LIMIT / COUNT)) % LIMIT);
            values[i] = rng_normal(&rng);
            expected[row % CHANNELS][ids[i]] += 2 * values[i];
        }
        for (size_t t = 0; t < G_N_ELEMENTS(tallies); t++)
            tally_add(&tallies[t], row % CHANNELS, ids, values, COUNT, 2);
    }
    for (const Tally *tally = tallies; tally < tallies + G_N_ELEMENTS(tallies); tally++)
        for (size_t channel = 0; channel < CHANNELS; channel++)
            for (Id id = 0; id < LIMIT; id++)
                assert_near(tally_sums(tally, channel)[tally_slot(tally, id)],
                            expected[channel][id], 1e-5);
}

static void check_strongest(const float *values, size_t count, size_t most, Arena *arena) {
    Strongest strongest = strongest_of(values, count, most, arena);
    bool *taken = arena_new0(arena, bool, count);
    float weakest = INFINITY;
    for (size_t i = 0; i < strongest.count; i++) {
        assert_true(i == 0 || strongest.places[i] > strongest.places[i - 1]);
        assert_true(strongest.values[i] == values[strongest.places[i]]);
        taken[strongest.places[i]] = true;
        weakest = fminf(weakest, fabsf(strongest.values[i]));
    }
    size_t not_zero = 0;
    for (size_t i = 0; i < count; i++) {
        not_zero += values[i] != 0;
        assert_true(taken[i] || fabsf(values[i]) <= 1.032F * weakest);
    }
    assert_int_equal(strongest.count, MIN(most, not_zero));
}

static void the_strongest_values_are_found(void **state) {
    (void)state;
    Rng rng = rng_new(2, 0);
    for (int round = 0; round < 300; round++) {
        g_auto(Arena) arena = {0};
        size_t count = rng_below(&rng, round % 2 ? 3000 : 40);
        float *values = arena_new(&arena, float, count), zeros = rng_uniform(&rng);
        for (size_t i = 0; i < count; i++) {
            float value = round % 3 ? rng_normal(&rng) + 0.1F : (float)rng_below(&rng, 3);
            values[i] = rng_uniform(&rng) < zeros || fabsf(value) < 1e-3F ? 0 : value;
        }
        check_strongest(values, count, 1 + rng_below(&rng, 200), &arena);
    }
}

static void a_matrix_times_its_inverse_is_the_identity(void **state) {
    (void)state;
    const size_t size = 420; // two blocks and a part of one
    g_autoptr(Pool) pool = pool_new(2);
    g_autofree float *matrix = g_new(float, size *size);
    Rng rng = rng_new(3, 0);
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j <= i; j++)
            matrix[i * size + j] = matrix[j * size + i] = i == j ? 60 : rng_normal(&rng);
    g_autofree float *inverse = g_memdup2(matrix, size * size * sizeof *matrix);
    atomic_bool cancelled = false;
    assert_true(invert_symmetric(inverse, size, pool, &cancelled));
    for (size_t i = 0; i < size; i += 7) {
        for (size_t j = 0; j < size; j++) {
            double sum = 0;
            for (size_t k = 0; k < size; k++)
                sum += matrix[i * size + k] * inverse[k * size + j];
            assert_near(sum, i == j, 1e-4);
        }
    }
    assert_false(invert_symmetric((float[]){1, 0, 2, 1}, 2, pool, &cancelled));
    cancelled = true;
    assert_false(invert_symmetric(matrix, size, pool, &cancelled));
}

enum { PENALTY = 20 };

// weights[from][to] of plain EASE, as `ease` serves them.
static float *ease_weights(const Dataset *data, unsigned dense_items, Arena *arena) {
    g_autofree char *settings = g_strdup_printf(
        "regularisation=%d dropout=0 history_discount=0 graph_weight=0 dense_items=%u", PENALTY,
        dense_items);
    g_autoptr(Trained) trained = must_train(model_named("ease"), data, settings);
    size_t size = data->n_items;
    const float *priors = trained_scores(trained, (Taste){.now = NO_TIME}, arena);
    float *weights = arena_new(arena, float, size *size);
    for (Id from = 0; from < size; from++) {
        const float *scores =
            trained_scores(trained, strange_taste((Likes){.count = 1, .items = &from}), arena);
        for (Id to = 0; to < size; to++)
            weights[from * size + to] = scores[to] - priors[to];
    }
    return weights;
}

// No item has more rivals here than a sparse regression may use, so every form must be exact.
static void weights_solve_the_normal_equations(void **state) {
    (void)state;
    enum { ITEMS = 30 };
    g_autoptr(Dataset) data = simulate((Simulation){.users = 200, .items = ITEMS, .likes = 12});
    float gram[ITEMS][ITEMS] = {0};
    for (Id user = 0; user < data->n_users; user++) {
        Likes likes = dataset_likes(data, user);
        for (size_t i = 0; i < likes.count * likes.count; i++)
            gram[likes.items[i / likes.count]][likes.items[i % likes.count]]++;
    }
    for (unsigned dense_items = 0; dense_items <= ITEMS; dense_items += ITEMS / 2) {
        g_auto(Arena) arena = {0};
        const float *weights = ease_weights(data, dense_items, &arena);
        for (size_t cell = 0; cell < (size_t)ITEMS * ITEMS; cell++) {
            size_t i = cell / ITEMS, j = cell % ITEMS;
            double sum = PENALTY * weights[cell];
            for (size_t k = 0; k < ITEMS; k++)
                sum += gram[i][k] * weights[k * ITEMS + j];
            assert_near(i == j ? weights[cell] : sum - gram[i][j], 0, 1e-3);
        }
    }
}

static void the_sparse_form_stays_close_to_the_dense_one(void **state) {
    (void)state;
    enum { ITEMS = 400 };
    g_auto(Arena) arena = {0};
    g_autoptr(Dataset) data =
        simulate((Simulation){.users = 300, .items = ITEMS, .likes = 8, .groups = 4});
    const float *dense = ease_weights(data, ITEMS, &arena),
                *sparse = ease_weights(data, 50, &arena);
    double error = 0, size = 0;
    for (size_t cell = 0; cell < (size_t)ITEMS * ITEMS; cell++) {
        error += pow(dense[cell] - sparse[cell], 2);
        size += pow(dense[cell], 2);
    }
    assert_true(error > 0 && error < 0.15 * size);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tallies_add_up_alike_with_and_without_slots),
        cmocka_unit_test(the_strongest_values_are_found),
        cmocka_unit_test(a_matrix_times_its_inverse_is_the_identity),
        cmocka_unit_test(weights_solve_the_normal_equations),
        cmocka_unit_test(the_sparse_form_stays_close_to_the_dense_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
