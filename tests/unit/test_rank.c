#include <math.h>
#include <string.h>

#include "core/base/rng.h"
#include "core/rank/companions.h"
#include "core/rank/cursor.h"
#include "core/rank/key_table.h"
#include "core/rank/ladder.h"
#include "core/rank/ranker.h"
#include "tests/unit/unit.h"

static void a_key_table_counts_like_an_array(void **state) {
    (void)state;
    enum { RANGE = 3000 };
    g_auto(Arena) arena = {0};
    KeyTable table = {.arena = &arena};
    uint32_t counts[RANGE] = {0};
    Rng rng = rng_new(1, 0);
    assert_int_equal(key_table_get(&table, 0), 0);
    for (size_t i = 0; i < RANGE; i++) {
        uint64_t key = rng_below(&rng, RANGE);
        assert_int_equal(key_table_add(&table, key << 40), counts[key]++ == 0);
        assert_int_equal(key_table_get(&table, key << 40), counts[key]);
    }
}

static const char *cursor_of(size_t count, Arena *arena) {
    Scored *items = arena_new(arena, Scored, count);
    for (Id i = 0; i < count; i++)
        items[i] = (Scored){i * 70001, 0};
    return cursor_write((Ids){0}, &(Page){.count = count, .items = items, .more = true}, arena);
}

static void a_cursor_carries_up_to_its_limit(void **state) {
    (void)state;
    g_auto(Arena) arena = {0};
    static const size_t COUNTS[] = {1, 2, 3, 10, MAX_SHOWN};
    for (size_t i = 0; i < G_N_ELEMENTS(COUNTS); i++) {
        Ids shown;
        Error error;
        assert_succeeded(cursor_read(cursor_of(COUNTS[i], &arena), &shown, &arena, &error), &error);
        assert_int_equal(shown.count, COUNTS[i]);
        for (Id j = 0; j < shown.count; j++)
            assert_int_equal(shown.ids[j], j * 70001);
    }
    assert_null(cursor_of(MAX_SHOWN + 1, &arena));
}

static void a_cursor_that_is_cut_or_edited_is_refused(void **state) {
    (void)state;
    g_auto(Arena) arena = {0};
    const char *cursor = cursor_of(10, &arena);
    for (size_t i = 0; i < strlen(cursor); i++) {
        for (int byte = 0; byte <= UINT8_MAX; byte++) {
            char *edited = arena_strdup(&arena, cursor);
            edited[i] = (char)byte;
            Ids shown;
            Error error;
            assert_int_equal(cursor_read(edited, &shown, &arena, &error), byte == cursor[i]);
        }
    }
}

static void a_ladder_rises_with_affinity_on_any_scale(void **state) {
    (void)state;
    Rng rng = rng_new(2, 0);
    for (size_t round = 0; round < 200; round++) {
        float best[RUNGS], ordinary[8], spread = round % 5 ? expf(3 * rng_normal(&rng)) : 0;
        float middle = spread * 10 * rng_normal(&rng);
        for (size_t i = 0; i < RUNGS; i++)
            best[i] = middle + spread * (1 + rng_uniform(&rng));
        for (size_t i = 0; i < 8; i++)
            ordinary[i] = middle + spread * rng_normal(&rng);
        Ladder ladder = ladder_new(best, round % (RUNGS + 1), ordinary, round % 9);
        float last = ladder_score(&ladder, 0);
        assert_true(ladder_score(&ladder, 0.1F) > last);
        for (int power = -20; power < 20; power++) {
            float score = ladder_score(&ladder, exp2f((float)power));
            assert_true(score >= last - 1e-6F * fabsf(last) && score <= ladder.rungs[0]);
            last = score;
        }
    }
}

static void companions_are_the_items_with_the_closest_fans(void **state) {
    (void)state;
    enum { USERS = 60, ITEMS = 100 };
    bool liked[USERS][ITEMS];
    Like likes[USERS * ITEMS];
    size_t count = 0;
    Rng rng = rng_new(3, 0);
    for (Id user = 0; user < USERS; user++)
        for (Id item = 0; item < ITEMS; item++)
            if ((liked[user][item] = rng_below(&rng, 4 * ITEMS) < item))
                likes[count++] = (Like){user, item, 1, NO_TIME};
    g_autoptr(Dataset) data = dataset_new(USERS, ITEMS, likes, count, graph_new(ITEMS, 0, NULL, 0));
    g_autoptr(Pool) pool = pool_new(2);
    g_auto(Arrays) arrays = {0};
    companions_add(data, pool, &arrays);
    Error error;
    Shelf shelf = {.arrays = &arrays, .error = &error};
    Rows rows = shelf_rows(&shelf, "companions", ITEMS, ITEMS);
    const float *strengths = shelf_floats_beside(&shelf, "companion_strengths", &rows);
    assert_succeeded(!shelf.failed, &error);

    for (Id item = 0; item < ITEMS; item++) {
        float expected[ITEMS] = {0}, weakest = 1;
        for (Id other = 0; other < ITEMS; other++) {
            float shared = 0;
            for (Id user = 0; user < USERS; user++)
                shared += (float)(liked[user][item] && liked[user][other]);
            float product =
                (float)(rows_length(&data->fans, item) * rows_length(&data->fans, other));
            if (shared >= 2 && other != item)
                expected[other] = shared / sqrtf(product) * shared / (shared + 4);
        }
        for (size_t i = rows.start[item]; i < rows.start[item + 1]; i++) {
            assert_float_equal(strengths[i], expected[rows.ids[i]], 1e-5);
            assert_true(strengths[i] <= weakest);
            weakest = strengths[i];
            expected[rows.ids[i]] = 0;
        }
        for (Id other = 0; other < ITEMS; other++)
            assert_true(expected[other] <= (rows_length(&rows, item) == 32 ? weakest + 1e-5 : 0));
    }
}

static float score_of(Id item) {
    return (float)(mix64(item) % 300); // with ties
}

static void score_and_count(void *scored, const Id *items, size_t count, float *scores) {
    *(size_t *)scored += count;
    for (size_t i = 0; i < count; i++)
        scores[i] = score_of(items[i]);
}

static void loose_ceilings(void *self G_GNUC_UNUSED, const Id *items, size_t count, float *bounds) {
    for (size_t i = 0; i < count; i++)
        bounds[i] = score_of(items[i]) + (float)(items[i] % 3 * 10);
}

static void ceilings_save_work_and_change_nothing(void **state) {
    (void)state;
    enum { ITEMS = 1000, K = 11 };
    g_auto(Arena) arena = {0};
    Id items[ITEMS];
    for (Id i = 0; i < ITEMS; i++)
        items[i] = ITEMS - i;
    size_t scored = 0;
    Ranker ranker = {.self = &scored, .score = score_and_count, .ceilings = loose_ceilings};
    Top sifted = top_new(K, (Mask){0}, &arena), plain = top_new(K, (Mask){0}, &arena);
    ranker_offer(&ranker, (Ids){ITEMS, items}, &sifted, &arena);
    assert_in_range(scored, K, ITEMS / 10);
    ranker.ceilings = NULL;
    ranker_offer(&ranker, (Ids){ITEMS, items}, &plain, &arena);
    assert_memory_equal(top_finish(&sifted), top_finish(&plain), K * sizeof(Scored));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_key_table_counts_like_an_array),
        cmocka_unit_test(a_cursor_carries_up_to_its_limit),
        cmocka_unit_test(a_cursor_that_is_cut_or_edited_is_refused),
        cmocka_unit_test(a_ladder_rises_with_affinity_on_any_scale),
        cmocka_unit_test(companions_are_the_items_with_the_closest_fans),
        cmocka_unit_test(ceilings_save_work_and_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
