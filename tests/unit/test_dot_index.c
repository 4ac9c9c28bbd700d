#include <math.h>
#include <stdlib.h>

#include "core/base/rng.h"
#include "core/rank/dot_index.h"
#include "core/rank/dot_scan.h"
#include "tests/unit/unit.h"

typedef enum { GAUSSIAN, WIDE_LENGTHS, ALL_ALIKE, ONE_HOT, FEW_VALUES, N_SHAPES } Shape;

static float *random_vectors(Rng *rng, Shape shape, size_t count, size_t size, Arena *arena) {
    float *values = arena_alloc(arena, count * size, sizeof(float));
    for (size_t row = 0; row < count; row++) {
        float length = shape == WIDE_LENGTHS ? expf(4 * rng_normal(rng)) : 1;
        size_t hot = rng_below(rng, (uint32_t)size);
        for (size_t i = 0; i < size; i++) {
            float noise = rng_normal(rng);
            values[row * size + i] = shape == ALL_ALIKE    ? 1 + noise / 1000
                                     : shape == ONE_HOT    ? (float)(i == hot) * noise
                                     : shape == FEW_VALUES ? roundf(noise / 3)
                                                           : length * noise;
        }
    }
    return values;
}

static bool is_not_a_third(const void *context, Id item) {
    (void)context;
    return item % 3 != 0;
}

// Holds a Top against sorting every allowed score.
static void assert_best(Top *top, const float *scores, size_t count, Arena *arena) {
    Scored *sorted = arena_new(arena, Scored, count);
    size_t allowed = 0;
    for (Id item = 0; item < count; item++)
        if (mask_allows(top->mask, item))
            sorted[allowed++] = (Scored){item, scores[item]};
    qsort(sorted, allowed, sizeof *sorted, scored_compare);
    assert_int_equal(top->count, MIN(top->k, allowed));
    assert_memory_equal(top_finish(top), sorted, top->count * sizeof *sorted);
}

static void search_equals_sorting_every_score(void **state) {
    (void)state;
    static const size_t SIZES[] = {1, 2, 7, 16, 64, 65, 200};
    g_auto(Arena) arena = {0};
    for (size_t round = 0; round < 350; round++, arena_reset(&arena)) {
        Rng rng = rng_new(1, round);
        Shape shape = round % N_SHAPES;
        size_t size = SIZES[round % G_N_ELEMENTS(SIZES)], count = rng_below(&rng, 700);
        float *vectors = random_vectors(&rng, shape, count, size, &arena);
        float *biases = round % 2 ? random_vectors(&rng, shape, count, 1, &arena) : NULL;
        float *query = random_vectors(&rng, shape, 1, size, &arena);
        g_autoptr(DotIndex) index = dot_index_new(vectors, biases, count, size);

        float *scores = arena_new(&arena, float, count);
        for (Id item = 0; item < count; item++) {
            dot_index_score(index, query, &item, 1, &scores[item]);
            double expected = biases ? biases[item] : 0, magnitude = fabs(expected);
            for (size_t i = 0; i < size; i++) {
                expected += (double)query[i] * vectors[item * size + i];
                magnitude += fabs((double)query[i] * vectors[item * size + i]);
            }
            assert_true(fabs(scores[item] - expected) <= 1e-5 * magnitude);
        }
        Mask mask = {round % 3 ? NULL : is_not_a_third, NULL};
        size_t k = rng_below(&rng, round % 11 ? 20 : 1000);
        Top searched = top_new(k, mask, &arena), offered = top_new(k, mask, &arena);
        dot_index_search(index, query, &searched, &arena);
        top_offer_all(&offered, 0, scores, count);
        assert_best(&searched, scores, count, &arena);
        assert_best(&offered, scores, count, &arena);
    }
}

static void the_vector_scan_equals_its_portable_twin(void **state) {
    (void)state;
    enum { MOST_PAIRS = 70 };
    Rng rng = rng_new(2, 0);
    for (size_t n_pairs = 1; n_pairs <= MOST_PAIRS; n_pairs++) {
        uint8_t codes[MOST_PAIRS * SCAN_BLOCK * 2];
        int8_t factors[MOST_PAIRS * 4];
        float biases[SCAN_BLOCK];
        for (size_t i = 0; i < sizeof codes; i++)
            codes[i] = (uint8_t)rng_next(&rng);
        for (size_t i = 0; i < sizeof factors; i++)
            factors[i] = (int8_t)(i % 4 < 2 ? (int)rng_below(&rng, 127) - 63 : factors[i - 2]);
        for (size_t i = 0; i < SCAN_BLOCK; i++)
            biases[i] = (float)rng_below(&rng, 1000);
        ScanQuery query = {n_pairs, factors, (uint16_t[]){7, 40000, 123}};
        for (int threshold = -20000; threshold <= 20000; threshold += 500)
            assert_int_equal(dot_scan_best()(&query, codes, biases, 0.5F, (float)threshold),
                             dot_scan_portable(&query, codes, biases, 0.5F, (float)threshold));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(search_equals_sorting_every_score),
        cmocka_unit_test(the_vector_scan_equals_its_portable_twin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
