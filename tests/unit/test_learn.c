// Splits, sampling, metrics, calibration, and the promises of the training loop.
#include <math.h>

#include "core/learn/split.h"
#include "core/math/vector.h"
#include "tests/unit/near.h"
#include "tests/unit/simulated.h"
#include "tests/unit/training.h"

static const Simulation PLANTED = {.users = 200, .items = 120, .likes = 12, .groups = 4, .seed = 1};

static void a_split_divides_the_likes_and_holds_the_latest(void **state G_GNUC_UNUSED) {
    for (int timed = 0; timed < 2; timed++) {
        Simulation plan = PLANTED;
        plan.timed = timed;
        g_autoptr(Dataset) data = simulate(plan);
        g_auto(Split) split = split_validation(data, 1);
        assert_in_range(rows_total(&split.held->likes), 215, 265);
        size_t latest = 0;
        for (Id user = 0; user < data->n_users; user++) {
            Likes all = dataset_likes(data, user);
            for (size_t i = 0; i < all.count; i++)
                assert_true(simulated_likes(split.train, user, all.items[i]) !=
                            simulated_likes(split.held, user, all.items[i]));
            latest += simulated_likes(split.held, user, all.items[all.count - 1]);
        }
        assert_true(timed ? latest == data->n_users : latest < data->n_users / 4);

        g_auto(Split) greedy = split_per_user(data, 1, UINT32_MAX, true, 1);
        assert_int_equal(rows_total(&greedy.train->likes), data->n_users);
    }
}

static void negatives_are_uniform_over_the_unliked(void **state G_GNUC_UNUSED) {
    enum { ITEMS = 20, LIKES = 13, DRAWS = 7000 };
    g_autoptr(Dataset) data = simulate((Simulation){.users = 6, .items = ITEMS, .likes = LIKES});
    g_auto(Sampler) sampler = sampler_new(data);
    Rng rng = rng_new(1, 0);
    for (Id user = 0; user < data->n_users; user++) {
        int counts[ITEMS] = {0};
        for (int i = 0; i < DRAWS; i++)
            counts[sampler_unliked(&sampler, user, &rng)]++;
        for (Id item = 0; item < ITEMS; item++) {
            bool liked = simulated_likes(data, user, item);
            assert_int_equal(sampler_likes(&sampler, user, item), liked);
            assert_in_range(counts[item], liked ? 0 : 870, liked ? 0 : 1130);
        }
    }
}

static void a_batch_holds_likes_and_then_unliked_items(void **state G_GNUC_UNUSED) {
    g_autoptr(Dataset) data = simulate(PLANTED);
    g_auto(Sampler) sampler = sampler_new(data);
    g_auto(Arena) arena = {0};
    Rng rng = rng_new(1, 0);
    const Group groups[] = {{0, 2, (uint32_t[]){3, 1}}, {1, 1, &data->likes.start[1]}};
    for (int round = 0; round < 20; round++) {
        Batch batch = sampler_batch(&sampler, groups, 2, 40, round % 2, &rng, &arena);
        assert_in_range(batch.pairs, 3 + 2 * 20, 3 + 2 * 40);
        float shares = 0;
        for (size_t i = 0; i < batch.pairs; i++) {
            Id run = batch.runs[i];
            assert_int_equal(simulated_likes(data, batch.users[run], batch.items[i]),
                             i - batch.targets.start[run] < groups[run].count);
            shares += batch.shares[i];
        }
        assert_near(shares, 3, 1e-4);
    }
}

// Items 0 to 2. Entity 3 joins all three, and entity 4 hangs on item 0 by two relations.
static void neighbours_leave_dead_ends_out(void **state G_GNUC_UNUSED) {
    const Triple triples[] = {{0, 0, 3}, {1, 0, 3}, {2, 0, 3}, {0, 0, 4}, {0, 1, 4}, {1, 1, 0}};
    g_autoptr(Dataset) data = dataset_new(1, 3, &(Like){0, 0, 1, NO_TIME}, 1,
                                          graph_new(5, 2, triples, G_N_ELEMENTS(triples)));
    Neighbours sample = neighbours_sample(data, 2, 1);
    assert_memory_equal(sample.nodes.start, ((uint32_t[]){0, 2, 4, 5, 7, 9}), 6 * sizeof(uint32_t));
    Edge sequel = neighbours_edge(&sample, 0), shared = neighbours_edge(&sample, 1);
    assert_true(sequel.node == 1 && sequel.relation == 1 && sequel.backward);
    assert_true(shared.node == 3 && shared.relation == 0 && !shared.backward);
    neighbours_clear(&sample);
}

static void figures_match_worked_examples(void **state G_GNUC_UNUSED) {
    const Scored ranked[] = {{7, 3}, {4, 2}, {9, 1}, {5, 0}};
    RankingFigures figures = ranking_figures(ranked, 4, 3, (Id[]){4, 5}, 2);
    assert_true(figures.recall == 0.5 && figures.hit == 1);
    assert_near(figures.precision, 1 / 3.0, 1e-6);
    assert_near(figures.ndcg, 1 / log2(3) / (1 + 1 / log2(3)), 1e-6);

    Outcome outcomes[] = {{1, true}, {0.55F, false}, {0.55F, true}, {0.15F, false}, {0.35F, true}};
    assert_near(outcomes_f1(outcomes, 5), 2 * 2 / (3 + 3.0), 1e-6);
    assert_near(outcomes_calibration_error(outcomes, 5), (0.1 + 0.15 + 0.65) / 5, 1e-6);
    assert_near(outcomes_auc(outcomes, 5), 4.5 / 6, 1e-6);

    Estimate estimate = estimate_mean((double[]){1, NAN, 2, 3, 4, 5}, 6);
    assert_true(estimate.mean == 3);
    assert_near(estimate.high - 3, 2.776 * sqrt(2.5 / 5), 0.2);
    assert_true(isnan(estimate_mean(NULL, 0).mean));
}

static void calibration_recovers_the_true_curve(void **state G_GNUC_UNUSED) {
    enum { COUNT = 20000 };
    g_autofree Outcome *outcomes = g_new(Outcome, COUNT);
    Rng rng = rng_new(1, 0);
    double clicks = 0;
    for (size_t i = 0; i < COUNT; i++) {
        float score = 50 + 10 * rng_normal(&rng);
        outcomes[i] = (Outcome){score, rng_uniform(&rng) < fast_sigmoid(0.2F * score - 13)};
        clicks += outcomes[i].clicked;
    }
    Calibration fitted = calibration_fit(outcomes, COUNT, clicks / COUNT);
    assert_near(calibration_probability(&fitted, 45), 1 / (1 + exp(4)), 0.004);
    assert_near(calibration_probability(&fitted, 65), 0.5, 0.03);

    // Scores with a long tail, which no straight line would fit.
    for (size_t i = 0; i < COUNT; i++)
        outcomes[i].value = sinhf((outcomes[i].value - 50) / 5);
    fitted = calibration_fit(outcomes, COUNT, clicks / COUNT);
    for (size_t i = 0; i < COUNT; i++)
        outcomes[i].value = calibration_probability(&fitted, outcomes[i].value);
    assert_true(outcomes_calibration_error(outcomes, COUNT) < 0.015);

    Calibration backward = calibration_fit((Outcome[]){{0, true}, {1, false}}, 2, 0.5);
    assert_true(backward.slope > 0);
    assert_near(calibration_probability(&backward, 0.5F), 0.5, 0.01);
}

// Everyone is shown every item. Half of the likes follow a showing, so 5% of showings are clicked.
static void show_everything(Dataset *data) {
    data->impressions =
        g_renew(Impression, data->impressions, (size_t)data->n_users * data->n_items);
    for (Id user = 0; user < data->n_users; user++)
        for (Id item = 0; item < data->n_items; item++)
            if (!simulated_likes(data, user, item) || mix64(user * data->n_items + item) % 2)
                data->impressions[data->n_impressions++] =
                    (Impression){user, item, simulated_likes(data, user, item), NO_TIME};
}

static void impressions_give_negatives_and_the_click_rate(void **state G_GNUC_UNUSED) {
    g_autoptr(Dataset) data = simulate(PLANTED);
    show_everything(data);
    g_auto(Split) split = split_validation(data, 1);
    assert_int_equal(split.train->n_impressions + split.held->n_impressions, data->n_impressions);
    g_auto(Sampler) sampler = sampler_new(split.train);
    Rng rng = rng_new(1, 0);
    for (Id user = 0; user < data->n_users; user++) {
        Id ignored = sampler_ignored(&sampler, user, &rng);
        assert_true(ignored != NO_ID && !simulated_likes(data, user, ignored));
    }

    g_autoptr(Trained) trained = must_train(model_named("lightkgcn"), data, "dimensions=4");
    assert_true(trained->calibration.on_impressions);
    g_auto(Arena) arena = {0};
    double means[2] = {0}; // within the user's group, and outside it
    for (Id user = 0; user < data->n_users; user++) {
        const float *scores = trained_scores(trained, known_taste(data, user), &arena);
        for (Id item = 0; item < data->n_items; item++)
            means[item % 4 != user % 4] +=
                calibration_probability(&trained->calibration, scores[item]);
    }
    assert_near(means[0] / (200 * 30), 0.25, 0.08);
    assert_true(means[1] / (200 * 90) < 0.02);
}

typedef struct {
    Watch watch;
    unsigned epochs, cancel_at;
} Observer;

static void observe(void *context, const Progress *progress) {
    Observer *observer = context;
    assert_true(progress->fraction >= 0 && progress->fraction <= 1);

    if (!progress->epoch)
        return;
    assert_int_equal(progress->epoch, ++observer->epochs);
    assert_true(progress->loss > 0 && progress->validation >= 0);
    observer->watch.cancelled = progress->epoch == observer->cancel_at;
}

static bool train_observed(const char *settings, Observer *observer, Error *error) {
    const Model *model = model_named("lightkgcn");
    g_autoptr(Dataset) data = simulate(PLANTED);
    g_autoptr(Pool) pool = pool_new(2);
    g_auto(Arrays) arrays = {0};
    Options options = options_with(model, settings);
    observer->watch.report = observe;
    observer->watch.context = observer;
    return train(model, data, &options, pool, &observer->watch, &arrays, &(Validation){0}, error);
}

static void training_stops_when_it_should(void **state G_GNUC_UNUSED) {
    Error error;
    Observer early = {0}, capped = {0}, cancelled = {.cancel_at = 2}, hurried = {0}, wild = {0};
    assert_succeeded(train_observed("dimensions=8", &early, &error), &error);
    assert_in_range(early.epochs, 5, 100);
    assert_false(early.watch.ran_out_of_time);

    assert_succeeded(train_observed("dimensions=8 epochs=3", &capped, &error), &error);
    assert_int_equal(capped.epochs, 3);

    assert_false(train_observed("dimensions=8", &cancelled, &error));
    assert_true(error.kind == ERROR_CANCELLED && cancelled.epochs == 2);

    assert_succeeded(
        train_observed("epochs=99999 patience=99999 max_seconds=0.1", &hurried, &error), &error);
    assert_true(hurried.watch.ran_out_of_time);

    assert_false(train_observed("learning_rate=10000", &wild, &error));
    assert_non_null(strstr(error.message, "diverged"));
}

// With random likes nothing but having seen a like can lift it above the rest.
static void the_served_model_has_seen_the_validation_likes(void **state G_GNUC_UNUSED) {
    g_autoptr(Dataset) data = simulate((Simulation){.users = 150, .items = 150, .likes = 10});
    g_autoptr(Trained) trained = must_train(model_named("lightkgcn"), data, "learning_rate=0.05");
    g_auto(Split) split = split_validation(data, 1);
    g_auto(Exam) exam = exam_new(split.train, split.held, VALIDATION_K, SIZE_MAX, 1);
    g_autoptr(Pool) pool = pool_new(1);
    g_auto(Marks) marks = {0};
    assert_true(exam_sit(&exam, trained->model, trained->scorer, pool, &(Watch){0}, &marks, NULL));
    assert_true(estimate_mean(marks.auc, exam.n_users).low > 0.75);
}

// The values are far from trained ones, so attention differs widely between users.
static void the_bounded_search_of_lightkgcn_is_exact(void **state) {
    g_autoptr(Dataset) data =
        simulate((Simulation){.users = 60, .items = 900, .likes = 5, .groups = 9});
    g_autoptr(Untrained) net = untrained_new(model_named("lightkgcn"), data, *state);
    const Model *model = net->serving->model;
    for (Id user = 0; user < data->n_users; user++) {
        g_auto(Arena) arena = {0};
        Taste taste = known_taste(data, user);
        Top found = top_new(10, (Mask){0}, &arena), whole = top_new(10, (Mask){0}, &arena);
        model->search(model->prepare(net->serving->scorer, &taste, &arena), &found, &arena);
        top_offer_all(&whole, 0,
                      all_scores(model, net->serving->scorer, data->n_items, taste, &arena),
                      data->n_items);
        assert_memory_equal(top_finish(&found), top_finish(&whole), 10 * sizeof(Scored));
    }
}

static void every_aggregator_finds_the_groups(void **state) {
    g_autoptr(Dataset) data = simulate(PLANTED);
    Validation validation;
    Error error;
    g_autoptr(Trained) trained =
        try_training(model_named("kgcn"), data, *state, &validation, &error);
    assert_succeeded(trained, &error);
    assert_true(validation.auc.mean > 0.85);
}

static double lead_of_group(const float *scores, Id group) {
    double lead = 0;
    for (Id item = 0; item < PLANTED.items; item++)
        lead += scores[item] * (item % 4 == group ? 3 : -1);
    return lead;
}

static void a_changed_history_moves_a_user_in_proportion(void **state G_GNUC_UNUSED) {
    g_autoptr(Dataset) data = simulate(PLANTED);
    g_autoptr(Trained) trained = must_train(model_named("lightkgcn"), data, "dimensions=16");
    g_auto(Arena) arena = {0};
    Id items[12 + 24];
    memcpy(items, rows_at(&data->likes, 0), 12 * sizeof(Id));
    for (Id i = 0; i < 24; i++)
        items[12 + i] = 4 * i + 1;

    const float *before = trained_scores(trained, known_taste(data, 0), &arena), *after = NULL;
    double lead = -INFINITY;
    for (size_t count = 12; count <= G_N_ELEMENTS(items); count += 4) {
        after = trained_scores(trained, (Taste){0, {.count = count, items}, true, NO_TIME}, &arena);
        for (Id item = 0; count == 12 && item < data->n_items; item++)
            assert_near(after[item], before[item], 1e-4);
        assert_true(lead_of_group(after, 1) > lead);
        lead = lead_of_group(after, 1);
    }
    assert_true(lead > lead_of_group(after, 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_split_divides_the_likes_and_holds_the_latest),
        cmocka_unit_test(negatives_are_uniform_over_the_unliked),
        cmocka_unit_test(a_batch_holds_likes_and_then_unliked_items),
        cmocka_unit_test(neighbours_leave_dead_ends_out),
        cmocka_unit_test(figures_match_worked_examples),
        cmocka_unit_test(calibration_recovers_the_true_curve),
        cmocka_unit_test(impressions_give_negatives_and_the_click_rate),
        cmocka_unit_test(training_stops_when_it_should),
        cmocka_unit_test(the_served_model_has_seen_the_validation_likes),
        cmocka_unit_test_prestate(the_bounded_search_of_lightkgcn_is_exact, "dimensions=2"),
        cmocka_unit_test_prestate(the_bounded_search_of_lightkgcn_is_exact, "dimensions=64"),
        cmocka_unit_test_prestate(the_bounded_search_of_lightkgcn_is_exact,
                                  "dimensions=4 hops=3 neighbours=3 scale=degrees"),
        cmocka_unit_test_prestate(every_aggregator_finds_the_groups,
                                  "dimensions=8 epochs=10 aggregator=concat"),
        cmocka_unit_test_prestate(every_aggregator_finds_the_groups,
                                  "dimensions=8 epochs=10 aggregator=neighbours"),
        cmocka_unit_test(a_changed_history_moves_a_user_in_proportion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
