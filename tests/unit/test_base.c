// Errors, arenas, the pool and datasets.
#include "tests/unit/unit.h"

#include "core/base/pool.h"
#include "core/data/dataset.h"

static void test_an_error_is_valid_text_whatever_it_quotes(void **state) {
    (void)state;
    g_autofree char *junk = g_strnfill(3000, '\xff');
    Error error;
    assert_false(error_set(&error, ERROR_INVALID, "bad: %s", junk));
    assert_false(error_prefix(&error, "line %d: ", 7));
    assert_true(g_str_has_prefix(error.message, "line 7: bad: "));
    assert_true(g_utf8_validate(error.message, -1, NULL));
    assert_int_equal(error.kind, ERROR_INVALID);
}

static void test_an_arena_keeps_what_precedes_a_mark_and_reuses_the_rest(void **state) {
    (void)state;
    g_auto(Arena) arena = {0};
    const char *kept = arena_strdup(&arena, "kept");
    ArenaMark mark = arena_mark(&arena);
    const float *first = arena_new0(&arena, float, 100000);
    arena_rewind(&arena, mark);
    assert_ptr_equal(arena_new0(&arena, float, 100000), first);
    assert_int_equal((uintptr_t)first % 32, 0);
    assert_string_equal(kept, "kept");
}

static void count_part(void *context, size_t index, Arena *scratch) {
    *arena_new(scratch, int, 1) = 1;
    ((int *)context)[index]++;
}

static void test_a_pool_does_every_part_once(void **state) {
    (void)state;
    enum { PARTS = 7, ROUNDS = 500 };
    g_autoptr(Pool) pool = pool_new(3);
    int counts[PARTS] = {0};
    for (int round = 0; round < ROUNDS; round++)
        pool_run(pool, PARTS, count_part, counts);
    for (size_t part = 0; part < PARTS; part++)
        assert_int_equal(counts[part], ROUNDS);
}

static void test_a_graph_counts_a_repeat_once_and_drops_self_loops(void **state) {
    (void)state;
    const Triple triples[] = {{0, 0, 2}, {0, 0, 2}, {1, 1, 1}, {1, 0, 2}};
    Graph graph = graph_new(3, 2, triples, G_N_ELEMENTS(triples));
    assert_int_equal(graph_degree(&graph, 0), 1);
    assert_int_equal(graph_degree(&graph, 1), 1);
    assert_int_equal(graph_degree(&graph, 2), 2);
    assert_true(graph_edges(&graph, 2)[1].backward);
    assert_int_equal(graph_edges(&graph, 2)[1].node, 1);
    graph_clear(&graph);
}

static void test_a_dataset_orders_likes_by_time_and_favours_recent_ones(void **state) {
    (void)state;
    const Like likes[] = {{1, 0, 1, 900 * DAY}, {1, 1, 2, DAY}, {0, 2, 1, NO_TIME}, {1, 2, 1, DAY}};
    g_autoptr(Dataset) data = dataset_new(2, 3, likes, 4, graph_new(3, 0, NULL, 0));
    assert_memory_equal(dataset_likes(data, 1).items, ((Id[]){1, 2, 0}), 3 * sizeof(Id));
    assert_int_equal(dataset_likes(data, 0).times[0], DAY);
    assert_true(rows_holds(&data->fans, 2, 0) && rows_holds(&data->fans, 2, 1));
    assert_false(rows_holds(&data->fans, 0, 0));
    g_autofree float *popularity = dataset_popularity(data);
    assert_true(popularity[0] > popularity[2] && popularity[2] > popularity[1]);

    g_autoptr(Dataset) subset = dataset_subset(data, (bool[]){false, true, false, true});
    assert_int_equal(dataset_likes(subset, 0).count, 0);
    assert_memory_equal(dataset_likes(subset, 1).items, ((Id[]){1, 0}), 2 * sizeof(Id));
    assert_float_equal(dataset_likes(subset, 1).weights[0], 2, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_an_error_is_valid_text_whatever_it_quotes),
        cmocka_unit_test(test_an_arena_keeps_what_precedes_a_mark_and_reuses_the_rest),
        cmocka_unit_test(test_a_pool_does_every_part_once),
        cmocka_unit_test(test_a_graph_counts_a_repeat_once_and_drops_self_loops),
        cmocka_unit_test(test_a_dataset_orders_likes_by_time_and_favours_recent_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
