// What only the right mechanism can do, model by model.
#include <math.h>

#include "core/math/low_pass.h"
#include "core/models/mtfe/timeline.h"
#include "tests/unit/near.h"
#include "tests/unit/simulated.h"
#include "tests/unit/training.h"
#include "tests/unit/unit.h"

static const Time MONDAY = 19723 * DAY; // 1 January 2024

// A history under construction.
enum { MOST_LIKES = 16 };
typedef struct {
    size_t count;
    Id items[MOST_LIKES];
    Time times[MOST_LIKES];
} History;

static void history_add(History *history, Id item, Time time) {
    history->items[history->count] = item;
    history->times[history->count++] = time;
}

static Dataset *dataset_of(const History *histories, uint32_t n_users, uint32_t n_items,
                           Graph graph) {
    g_autofree Like *likes = g_new(Like, (size_t)n_users * MOST_LIKES);
    size_t count = 0;
    for (Id user = 0; user < n_users; user++)
        for (size_t i = 0; i < histories[user].count; i++)
            likes[count++] = (Like){user, histories[user].items[i], 1, histories[user].times[i]};
    return dataset_new(n_users, n_items, likes, count, graph);
}

static Id best_unseen(const Trained *trained, const History *history) {
    g_auto(Arena) arena = {0};
    Likes likes = {history->count, history->items, history->times, NULL};
    float *scores = trained_scores(trained, strange_taste(likes), &arena);
    for (size_t i = 0; i < history->count; i++)
        scores[history->items[i]] = -INFINITY;
    Top top = top_new(1, (Mask){0}, &arena);
    top_offer_all(&top, 0, scores, trained->setting.n_items);
    return top_finish(&top)->item;
}

// ---- mtfe

static void periods_follow_the_calendar(void **state) {
    (void)state;
    g_auto(Arena) arena = {0};
    // Two likes on a Sunday, two on the next day, and one that Sunday; then someone before 1970.
    const Time times[] = {MONDAY - DAY,         MONDAY - 1, MONDAY, MONDAY + 1,
                          MONDAY + 7 * DAY - 1, -1,         0};
    Timeline timeline = {2, (uint32_t[]){0, 5, 7}, times, false};
    Periods days = timeline_periods(&timeline, SCALE_DAY, &arena);
    assert_memory_equal(days.parents, ((Id[]){NO_ID, NO_ID, 1, 1, 3, NO_ID, 5}), 7 * sizeof(Id));
    assert_memory_equal(days.sums.positions, ((Id[]){0, 0, 1, 2, 2, 3, 4, 5, 6}), 9 * sizeof(Id));

    timeline.last_only = true;
    Periods weeks = timeline_periods(&timeline, SCALE_WEEK, &arena);
    assert_int_equal(weeks.sums.count, 3);
    assert_memory_equal(weeks.sums.start, ((uint32_t[]){0, 2, 5, 7}), 4 * sizeof(uint32_t));
    assert_memory_equal(weeks.parents, ((Id[]){NO_ID, 0, NO_ID}), 3 * sizeof(Id));
    assert_memory_equal(weeks.asked, ((Id[]){1, 2}), 2 * sizeof(Id));
}

enum { RING = 20 };

static History walk_round(Id from, bool up, size_t steps) {
    History history = {0};
    for (Id step = 0; step < steps; step++)
        history_add(&history, (from + (up ? step : RING - step)) % RING, MONDAY + step * SECOND);
    return history;
}

// People walk round a ring of items, either way. The same items in reverse lead elsewhere.
static void mtfe_learns_a_planted_order(void **state) {
    (void)state;
    History histories[6 * RING];
    for (Id user = 0; user < G_N_ELEMENTS(histories); user++)
        histories[user] = walk_round(user / 2, user % 2, 8);
    g_autoptr(Dataset) data =
        dataset_of(histories, G_N_ELEMENTS(histories), RING, graph_new(RING, 0, NULL, 0));
    g_autoptr(Trained) trained =
        must_train(model_named("mtfe"), data, "dimensions=16 batch_size=128 learning_rate=0.02");
    for (Id first = 0; first < RING; first++) {
        History up = walk_round(first, true, 4), down = walk_round(first + 3, false, 4);
        assert_int_equal(best_unseen(trained, &up), (first + 4) % RING);
        assert_int_equal(best_unseen(trained, &down), (first + RING - 1) % RING);
    }
}

enum { GENRES = 3, PER_GENRE = 10, WEEKLY = 2 };

// Likes of one genre in even weeks and of another in odd ones. An item's genre is item % GENRES.
static History alternate(Id even, Id odd, size_t weeks, Rng *rng) {
    Id picks[PER_GENRE];
    for (Id i = 0; i < PER_GENRE; i++)
        picks[i] = i;
    rng_shuffle(rng, picks, PER_GENRE);
    History history = {0};
    for (Id week = 0; week < weeks; week++)
        for (Id i = 0; i < WEEKLY; i++)
            history_add(&history, picks[week / 2 * WEEKLY + i] * GENRES + (week % 2 ? odd : even),
                        MONDAY + (7 * week + 3 * i + rng_below(rng, 3)) * DAY);
    return history;
}

// How often the best item is of the genre that is due after four whole weeks.
static double share_due(const Trained *trained, bool within_one_week) {
    enum { TRIALS = 60 };
    Rng rng = rng_new(2, 0);
    double hits = 0;
    for (Id trial = 0; trial < TRIALS; trial++) {
        Id due = trial % GENRES, other = (due + 1 + trial % 2) % GENRES;
        History history = alternate(due, other, 4, &rng);
        for (size_t i = 0; within_one_week && i < history.count; i++)
            history.times[i] = MONDAY + (Time)i * SECOND;
        hits += best_unseen(trained, &history) % GENRES == due;
    }
    return hits / TRIALS;
}

// The same likes within one week show no alternation, so what is learnt is a matter of weeks.
static void mtfe_learns_a_taste_that_alternates_weekly(void **state) {
    const char *settings = *state;
    History histories[180];
    Rng rng = rng_new(1, 0);
    for (Id user = 0; user < G_N_ELEMENTS(histories); user++)
        histories[user] = alternate(user % GENRES, (user + 1 + user % 2) % GENRES, 7, &rng);
    uint32_t n_items = GENRES * PER_GENRE;
    g_autoptr(Dataset) data =
        dataset_of(histories, G_N_ELEMENTS(histories), n_items, graph_new(n_items, 0, NULL, 0));
    g_autoptr(Trained) trained = must_train(model_named("mtfe"), data, settings);
    assert_true(share_due(trained, false) > 0.9);
    assert_true(share_due(trained, true) < 0.7);
}

// ---- gacn

// Films have one of two directors, but the last has both, through the same relation. Attention on
// relations cannot prefer either of them; attention on entities can.
static void gacn_tells_two_directors_apart(void **state) {
    (void)state;
    enum { FILMS = 41, JOINT = FILMS - 1, USERS = 60 };
    Triple triples[FILMS + 1] = {[JOINT] = {JOINT, 0, FILMS}, {JOINT, 0, FILMS + 1}};
    for (Id film = 0; film < JOINT; film++)
        triples[film] = (Triple){film, 0, FILMS + film % 2};
    History histories[USERS] = {0};
    for (Id user = 0; user < USERS; user++)
        for (Id i = 0; i < 8; i++)
            history_add(&histories[user], (user + 6 * i) % JOINT, NO_TIME);
    g_autoptr(Dataset) data =
        dataset_of(histories, USERS, FILMS, graph_new(FILMS + 2, 1, triples, FILMS + 1));
    g_autoptr(Trained) trained = must_train(model_named("gacn"), data, "hops=1");

    // Each asks with films of both directors, so that only their own vector can tip the balance.
    g_auto(Arena) arena = {0};
    size_t right = 0;
    for (Id user = 0; user < USERS; user++) {
        Taste taste = {user, {.count = 2, .items = (Id[]){0, 1}}, .now = NO_TIME};
        void *query = trained->model->prepare(trained->scorer, &taste, &arena);
        Reason reasons[2];
        assert_int_equal(trained->model->explain(query, JOINT, reasons, 2, &arena), 2);
        right += reasons[0].steps[0].node == FILMS + user % 2 &&
                 reasons[0].weight > 1.1F * reasons[1].weight;
    }
    assert_in_range(right, USERS * 9 / 10, USERS);
}

// ---- lgfrec

// Users and items alternate round a ring. A wave of angle θ a node is an eigenvector of its
// Laplacian with λ = 1 - cos θ, and must come out multiplied by 1 - λ/2.
static void the_filter_has_its_frequency_response(void **state) {
    (void)state;
    enum { SIDE = 70, WAVES = SIDE + 1 };
    Like likes[2 * SIDE];
    float scales[SIDE], waves[2][SIDE][WAVES];
    for (Id node = 0; node < 2 * SIDE; node++) {
        likes[node] = (Like){node / 2, (node / 2 + SIDE - node % 2) % SIDE, 1, NO_TIME};
        scales[node / 2] = 1 / sqrtf(2);
        for (size_t k = 0; k < WAVES; k++)
            waves[node % 2][node / 2][k] = (float)cos(G_PI * (double)k / SIDE * node);
    }
    g_autoptr(Dataset) data =
        dataset_new(SIDE, SIDE, likes, G_N_ELEMENTS(likes), graph_new(SIDE, 0, NULL, 0));
    g_auto(Arena) arena = {0};
    Tape tape = {.arena = &arena};
    Side sides[] = {{data->likes, scales, tape_constant(&tape, &waves[0][0][0], SIDE, WAVES)},
                    {data->fans, scales, tape_constant(&tape, &waves[1][0][0], SIDE, WAVES)}};
    tape_low_pass(&tape, sides);
    for (size_t k = 0; k < WAVES; k++) {
        double lambda = 1 - cos(G_PI * (double)k / SIDE);
        for (Id node = 0; node < 2 * SIDE; node++)
            assert_near(tensor_row(sides[node % 2].signal, node / 2)[k],
                        (1 - lambda / 2) * waves[node % 2][node / 2][k], 1e-5);
    }
}

// ---- kprn

// A path through the like that it predicts would tell the trained likes from the rest at once.
static void kprn_is_at_chance_on_random_data(void **state) {
    const char *settings = *state;
    g_autoptr(Dataset) data = simulate((Simulation){.users = 300, .items = 200, .likes = 6});
    Validation validation;
    Error error;
    g_autoptr(Trained) trained =
        try_training(model_named("kprn"), data, settings, &validation, &error);
    assert_succeeded(trained, &error);
    assert_near(validation.auc.mean, 0.5, 0.08);

    g_auto(Arena) arena = {0};
    Outcome *outcomes = arena_new(&arena, Outcome, (size_t)2 * rows_total(&data->likes));
    size_t count = 0;
    Rng rng = rng_new(1, 0);
    for (Id user = 0; user < data->n_users; user++) {
        Taste taste = known_taste(data, user);
        void *query = trained->model->prepare(trained->scorer, &taste, &arena);
        for (size_t i = 0; i < 4; i++, count++) {
            Id item = i % 2 ? taste.likes.items[i] : rng_below(&rng, data->n_items);
            trained->model->score(query, &item, 1, &outcomes[count].value, &arena);
            outcomes[count].clicked = simulated_likes(data, user, item);
        }
    }
    assert_near(outcomes_auc(outcomes, count), 0.5, 0.08);
}

int main(int argc, char **argv) {
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(periods_follow_the_calendar),
        cmocka_unit_test(mtfe_learns_a_planted_order),
        cmocka_unit_test_prestate(mtfe_learns_a_taste_that_alternates_weekly, "dimensions=16"),
        cmocka_unit_test_prestate(mtfe_learns_a_taste_that_alternates_weekly,
                                  "dimensions=16 item_scale=false day_scale=false "
                                  "regularisation=0.01 learning_rate=0.05"),
        cmocka_unit_test(gacn_tells_two_directors_apart),
        cmocka_unit_test(the_filter_has_its_frequency_response),
        cmocka_unit_test_prestate(kprn_is_at_chance_on_random_data, "epochs=2"),
        cmocka_unit_test_prestate(kprn_is_at_chance_on_random_data, "epochs=2 path_nodes=6"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
