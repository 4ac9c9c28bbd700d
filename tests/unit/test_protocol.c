// What the protocols of an evaluation do with impressions.
#include "core/learn/protocol.h"
#include "core/learn/split.h"
#include "tests/unit/simulated.h"
#include "tests/unit/unit.h"

static const Simulation SHOWN = {.users = 300, .items = 1000, .likes = 20, .shown = true};

static double click_rate(const Dataset *data) {
    double clicks = 0;
    for (size_t i = 0; i < data->n_impressions; i++)
        clicks += data->impressions[i].clicked;
    return clicks / (double)data->n_impressions;
}

// A model is calibrated on its validation part, and its seed is usually that of the evaluation.
static void assert_fair_showings_are_left_to_validate_on(const Trial *trial, uint64_t seed) {
    g_auto(Split) split = split_validation(trial->taught, seed);
    assert_in_range(100 * click_rate(split.held), 45, 55);
}

static void validation_draws_apart_from_the_trial(void **state) {
    (void)state;
    g_autoptr(Dataset) data = simulate(SHOWN);
    g_auto(Trial) cut = {0};
    Error error = {0};
    assert_succeeded(trial_cut(data, PROTOCOL_RANDOM, 1, &cut, &error), &error);
    assert_fair_showings_are_left_to_validate_on(&cut, 1);

    g_autofree Like *test = g_new(Like, data->n_users);
    for (Id user = 0; user < data->n_users; user++)
        test[user] = (Like){user, rows_at(&data->likes, user)[0], 1, NO_TIME};
    g_auto(Trial) given = trial_given(data, test, data->n_users, 1);
    assert_fair_showings_are_left_to_validate_on(&given, 1);
}

static void an_item_that_is_made_new_was_never_shown(void **state) {
    (void)state;
    g_autoptr(Dataset) data = simulate(SHOWN);
    g_auto(Trial) trial = {0};
    Error error = {0};
    assert_succeeded(trial_cut(data, PROTOCOL_NEW_ITEMS, 1, &trial, &error), &error);
    assert_true(trial.taught->n_impressions > data->n_impressions / 2);
    for (size_t i = 0; i < trial.taught->n_impressions; i++)
        assert_int_equal(rows_length(&trial.held->fans, trial.taught->impressions[i].item), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(validation_draws_apart_from_the_trial),
        cmocka_unit_test(an_item_that_is_made_new_was_never_shown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
