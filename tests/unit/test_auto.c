// What `auto` does beyond what every model must: it finds which evidence the data holds.
#include "core/learn/protocol.h"
#include "core/learn/split.h"
#include "core/models/blend/blender.h"
#include "tests/unit/near.h"
#include "tests/unit/simulated.h"
#include "tests/unit/training.h"

static const Simulation PLANTED = {.users = 150, .items = 120, .likes = 10, .groups = 4};

static Trained *train_auto(const Dataset *data, const char *settings) {
    return must_train(model_named("auto"), data, settings);
}

static bool has_member(const Trained *trained, const char *name) {
    return shelf_peek(&(Shelf){.arrays = &trained->arrays}, name) != NULL;
}

static Top search(const Trained *trained, Taste taste, size_t k, Mask mask, Arena *arena) {
    Top top = top_new(k, mask, arena);
    void *query = trained->model->prepare(trained->scorer, &taste, arena);
    model_search(trained->model, query, trained->setting.n_items, &top, arena);
    top_finish(&top);
    return top;
}

static bool is_unliked(const void *context, Id item) {
    const Likes *likes = context;
    for (size_t i = 0; i < likes->count; i++)
        if (likes->items[i] == item)
            return false;
    return true;
}

// ---- The network

enum { SIGNALS = 3, LISTED = 12 };

// Liked items have two signals of the same sign, which no sum of the signals can tell. The third
// signal is noise, and none is centred.
static Drill *crossed_drill(Rng *rng) {
    Drill *drill = g_malloc0(sizeof *drill + (size_t)LISTED * (SIGNALS + 1) * sizeof(float));
    float *room = (float *)(drill + 1);
    *drill = (Drill){LISTED, 1, true, 1, 0, room, room + LISTED};
    for (size_t i = 0; i < LISTED; i++) {
        float sign = rng_below(rng, 2) ? 1 : -1, *signals = drill->signals + i * SIGNALS;
        signals[0] = 5 + 3 * sign;
        signals[1] = (i == 0 || rng_below(rng, 11) == 0 ? sign : -sign) - 2;
        signals[2] = 1 + rng_normal(rng);
    }
    return drill;
}

static void the_network_learns_a_crossing_and_its_odds(void **state) {
    (void)state;
    g_autoptr(GPtrArray) drills = g_ptr_array_new_with_free_func(g_free);
    Rng rng = rng_new(1, 0);
    while (drills->len < 2000)
        g_ptr_array_add(drills, crossed_drill(&rng));
    g_autoptr(Pool) pool = pool_new(2);
    Lesson lesson = {.pool = pool, .watch = &(Watch){0}};
    g_autoptr(Blender) blender = blender_new(drills, SIGNALS, (float[SIGNALS]){0}, 1);
    Span all = {0, drills->len};
    assert_near(blender_loss(blender, all, (Span){0}), log(LISTED), 1e-4);
    blender_drop(blender, (Span){2, 1});
    Error error = {0};
    assert_succeeded(blender_learn(blender, (Course){drills->len, 10, 1, 0}, &lesson, &error),
                     &error);
    assert_true(blender_loss(blender, all, (Span){0}) < 0.7);
    assert_true(blender_loss(blender, all, (Span){0, 1}) > 2);

    // Stored, it takes the signals as they were given. One in two items of the same sign is liked.
    g_auto(Arrays) arrays = {0};
    g_auto(Arena) arena = {0};
    blender_store(blender, &arrays);
    Blend blend = blend_open(&(Shelf){.arrays = &arrays, .error = &error}, SIGNALS - 1);
    float logits[4];
    blend_apply(&blend, HEAD_CLICK, (float[]){8, -1, 2, -3, 8, -3, 2, -1}, 4, logits, &arena);
    assert_near(logits[0], 0, 0.25);
    assert_near(logits[1], 0, 0.25);
    assert_true(logits[2] < -4 && logits[3] < -4);
}

// ---- The members

// Everyone walks round a ring of items from a random start. Without the order, the item before the
// start is as likely as the one after the end.
static void with_times_it_predicts_what_comes_next(void **state) {
    (void)state;
    enum { USERS = 150, ITEMS = 60, STEPS = 8 };
    Like likes[USERS * STEPS];
    Rng rng = rng_new(1, 0);
    for (Id user = 0; user < USERS; user++)
        for (Id step = 0, start = rng_below(&rng, ITEMS); step < STEPS; step++)
            likes[user * STEPS + step] = (Like){user, (start + step) % ITEMS, 1, step * DAY};
    g_autoptr(Dataset) data =
        dataset_new(USERS, ITEMS, likes, G_N_ELEMENTS(likes), graph_new(ITEMS, 0, NULL, 0));
    g_autoptr(Trained) trained = train_auto(data, "");
    assert_true(has_member(trained, "sequel") && !has_member(trained, "kin"));
    g_auto(Arena) arena = {0};
    for (Id user = 0; user < 20; user++) {
        Taste taste = known_taste(data, user);
        Top top = search(trained, taste, 1, (Mask){is_unliked, &taste.likes}, &arena);
        assert_int_equal(top.heap[0].item, (taste.likes.items[STEPS - 1] + 1) % ITEMS);
    }
}

static bool is_new(const void *data, Id item) {
    return rows_length(&((const Dataset *)data)->fans, item) == 0;
}

static double share_of_new_items_in_group(const Dataset *data) {
    g_autoptr(Trained) trained = train_auto(data, "");
    g_auto(Arena) arena = {0};
    enum { ASKED = 40, K = 2 };
    double hits = 0;
    for (Id user = 0; user < ASKED; user++) {
        Top top = search(trained, known_taste(data, user), K, (Mask){is_new, data}, &arena);
        for (size_t i = 0; i < top.count; i++)
            hits += top.heap[i].item % PLANTED.groups == user % PLANTED.groups;
    }
    return hits / (ASKED * K);
}

static void new_items_are_placed_by_the_graph(void **state) {
    (void)state;
    g_autoptr(Dataset) data = simulate(PLANTED);
    g_auto(Trial) trial = {0};
    Error error = {0};
    assert_succeeded(trial_cut(data, PROTOCOL_NEW_ITEMS, 1, &trial, &error), &error);
    assert_true(share_of_new_items_in_group(trial.taught) > 0.9);
    dataset_shuffle_graph(trial.taught, 1);
    assert_true(share_of_new_items_in_group(trial.taught) < 0.6);
}

static bool has_edge(const Graph *graph, Id node, Edge wanted) {
    for (const Edge *edge = graph_edges(graph, node); edge < graph_edges(graph, node + 1); edge++)
        if (memcmp(edge, &wanted, sizeof wanted) == 0)
            return true;
    return false;
}

static void reasons_lead_from_a_like_along_real_edges(void **state) {
    (void)state;
    g_autoptr(Dataset) whole = simulate(PLANTED);
    g_auto(Trial) trial = {0};
    Error error = {0};
    assert_succeeded(trial_cut(whole, PROTOCOL_NEW_ITEMS, 1, &trial, &error), &error);
    const Dataset *data = trial.taught;
    g_autoptr(Trained) trained = train_auto(data, "");
    g_auto(Arena) arena = {0};
    Taste taste = known_taste(data, 0);
    void *query = trained->model->prepare(trained->scorer, &taste, &arena);
    size_t through_people = 0, through_facts = 0;
    for (Id item = 0; item < data->n_items; item += PLANTED.groups) {
        Reason reasons[3];
        size_t count = trained->model->explain(query, item, reasons, 3, &arena);
        for (const Reason *reason = reasons; reason < reasons + count; reason++) {
            assert_true(simulated_likes(data, 0, reason->from) && reason->weight > 0);
            assert_int_equal(reason->steps[reason->n_steps - 1].node, item);
            bool people = reason->steps[0].relation == ALSO_LIKED;
            assert_false(people && is_new(data, item));
            through_people += people;
            through_facts += !people;
            for (size_t i = 0; !people && i < reason->n_steps; i++)
                assert_true(has_edge(&data->graph, i ? reason->steps[i - 1].node : reason->from,
                                     reason->steps[i]));
        }
    }
    assert_true(through_people > 0 && through_facts > 0);
}

static bool is_rare(const void *context, Id item) {
    (void)context;
    return item % 1000 == 7;
}

static void a_shortlist_keeps_the_best_and_fills_any_page(void **state) {
    (void)state;
    g_autoptr(Dataset) data = simulate((Simulation){
        .users = 1500, .items = 5000, .likes = 12, .groups = 100, .without_graph = true});
    g_autoptr(Trained) trained = train_auto(data, "dense_items=100 regularisation=50");
    enum { ASKED = 20, K = 10 };
    size_t kept = 0;
    for (Id user = 0; user < ASKED; user++) {
        g_auto(Arena) arena = {0};
        Taste taste = known_taste(data, user);
        assert_int_equal(search(trained, taste, K, (Mask){.allows = is_rare}, &arena).count, 5);
        Mask unliked = {is_unliked, &taste.likes};
        assert_int_equal(search(trained, taste, 1000, unliked, &arena).count, 1000);
        Top found = search(trained, taste, K, unliked, &arena), exact = top_new(K, unliked, &arena);
        top_offer_all(&exact, 0, trained_scores(trained, taste, &arena), data->n_items);
        for (size_t i = 0; i < K; i++)
            kept += found.heap[i].score >= exact.floor;
    }
    assert_true(kept >= 0.9 * ASKED * K);
}

static void every_array_is_needed_also_with_a_guest(void **state) {
    (void)state;
    g_autoptr(Dataset) data = simulate((Simulation){
        .users = 40, .items = 30, .likes = 6, .groups = 2, .timed = true, .shown = true});
    g_autoptr(Trained) trained = train_auto(data, "guest=lgfrec");
    assert_true(has_member(trained, "guest") && has_member(trained, "showings"));
    // The model's own arrays come first.
    for (Array **array = trained->arrays.all; strcmp((*array)->name, "calibration") != 0; array++) {
        char *name = (*array)->name;
        if (g_str_has_prefix(name, "guest.") || g_str_has_prefix(name, "guest_option."))
            continue; // what the guest can do without is for it to say
        (*array)->name = "lost";
        Error error = {0};
        Shelf shelf = {.arrays = &trained->arrays, .error = &error};
        void *scorer = trained->model->open(&trained->setting, &shelf);
        (*array)->name = name;
        if (scorer || error.kind != ERROR_DAMAGED)
            fail_msg("it opened without \"%s\"", name);
    }
}

// Whether the array `name` differs once the model has absorbed the validation likes.
static bool absorbing_changes(const char *name, double max_seconds, Watch *watch) {
    g_autoptr(Dataset) data = simulate(PLANTED);
    g_auto(Split) split = split_validation(data, 1);
    g_autoptr(Pool) pool = pool_new(1);
    const Model *model = model_named("auto");
    Options options = model_options(model);
    options_set(&options, "max_seconds", max_seconds);
    Error error = {0};
    void *student = model->study(
        &(Lesson){model, data, split.train, split.held, &options, pool, watch}, &error);
    assert_succeeded(student, &error);
    g_auto(Arrays) studied = {0};
    model->freeze(student, &studied);
    assert_succeeded(model->absorb(student, &error), &error);
    g_autoptr(Candidate) finished = candidate_new(model, student, data, &options, &error);
    assert_succeeded(finished, &error);
    model->dismiss(student);

    const Array *before = shelf_peek(&(Shelf){.arrays = &studied}, name);
    const Array *after = shelf_peek(&(Shelf){.arrays = &finished->arrays}, name);
    return array_length(before) != array_length(after) ||
           memcmp(before->values, after->values, array_length(after) * sizeof(float)) != 0;
}

static void only_slow_tables_give_way_when_time_is_up(void **state) {
    (void)state;
    Watch late = {.deadline = 1};
    assert_true(absorbing_changes("ease_weights", 1e5, &late));
    assert_null(strstr(late.notes, "lack of time"));
    assert_true(absorbing_changes("ease_weights", 0, &(Watch){0}));
    assert_false(absorbing_changes("ease_weights", 0, &late));
    assert_non_null(strstr(late.notes, "For lack of time"));
    assert_non_null(strstr(late.notes, "Left out for lack of time: kin."));
    assert_true(absorbing_changes("item_counts", 0, &late));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_network_learns_a_crossing_and_its_odds),
        cmocka_unit_test(with_times_it_predicts_what_comes_next),
        cmocka_unit_test(new_items_are_placed_by_the_graph),
        cmocka_unit_test(reasons_lead_from_a_like_along_real_edges),
        cmocka_unit_test(a_shortlist_keeps_the_best_and_fills_any_page),
        cmocka_unit_test(every_array_is_needed_also_with_a_guest),
        cmocka_unit_test(only_slow_tables_give_way_when_time_is_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
