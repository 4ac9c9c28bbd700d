// What every model must do. Each check runs once for each row of MODELS, and those on networks also
// for each variant below.
#include <math.h>

#include "tests/unit/near.h"
#include "tests/unit/simulated.h"
#include "tests/unit/training.h"
#include "tests/unit/unit.h"

typedef struct {
    const char *model, *settings;
} Variant;

// The papers' settings and ablations, in small sizes that no vector unit divides.
static const Variant VARIANTS[] = {
    {"lightkgcn", "dimensions=11 hops=2 neighbours=3 loss=cross_entropy negatives=1"},
    {"lightkgcn", "dimensions=11 hops=3 scale=user"},
    {"lightkgcn", "dimensions=11 scale=degrees"},
    {"kgcn", "dimensions=11 hops=2 neighbours=3"},
    {"gacn", "dimensions=11 hops=2 neighbours=3 hidden=7"},
    {"gacn", "dimensions=11 reencode=false"},
    {"lgfrec", "dimensions=11 layers=1 loss=bpr negatives=1"},
    {"lgfrec", "dimensions=70 layers=2 node_dropout=0.2 message_dropout=0.2"},
    {"mtfe", "dimensions=11 hops=3 recent=3 window=5"},
    {"mtfe", "dimensions=11 attention=latest item_bias=false item_scale=false negatives=7"},
    {"mtfe", "dimensions=11 hops=0 day_scale=false week_scale=false loss=cross_entropy"},
    {"kprn", "dimensions=5 tag_dimensions=3 hidden=11 path_nodes=6 gamma=0.5 group=2"},
    {"kprn", "path_nodes=5 link_vectors=false sharpen=false damping=0 loss=softmax"},
};

static const Simulation SMALL = {.users = 24, .items = 30, .likes = 8, .groups = 2, .timed = true};
static const Simulation PLANTED = {.users = 120, .items = 80, .likes = 10, .groups = 4};

// ---- Networks

enum { EXAMPLES = 4 };

static double loss_at(const Untrained *net, Parameter *parameter, const float *direction,
                      float step, Gradients *gradients) {
    size_t size = (size_t)parameter->rows * parameter->columns;
    g_autofree float *saved = g_memdup2(parameter->values, size * sizeof *saved);
    for (size_t i = 0; i < size; i++)
        parameter->values[i] += step * direction[i];
    double loss = untrained_loss(net, EXAMPLES, gradients);
    for (size_t i = 0; i < size; i++)
        parameter->values[i] = saved[i];
    return loss;
}

// Along a random direction, the loss must change as fast as the gradient says.
static void check_gradient(const Untrained *net, Parameter *parameter, Gradients *gradients,
                           Rng *rng) {
    size_t size = (size_t)parameter->rows * parameter->columns;
    g_autofree float *direction = g_new(float, size);
    double loss = untrained_loss(net, EXAMPLES, gradients), slope = 0, squares = 0;
    for (size_t i = 0; i < size; i++) {
        Gradient *gradient = &gradients->all[parameter->index];
        float value = gradient_row(gradient, (Id)(i / parameter->columns))[i % parameter->columns];
        direction[i] = rng_normal(rng);
        slope += value * direction[i];
        squares += value * value;
    }
    // A step across the kink of a ReLU bends one side, so the truth lies between the two sides. If
    // both are bent, a shorter step is tried, which allows more for rounding.
    double longest = CLAMP(0.003 / sqrt(squares), 2e-4, 0.01), ahead = 0, behind = 0;
    for (int shrink = 1; shrink <= 16; shrink *= 4) {
        float step = (float)longest / (float)shrink;
        ahead = (loss_at(net, parameter, direction, step, gradients) - loss) / step;
        behind = (loss - loss_at(net, parameter, direction, -step, gradients)) / step;
        double slack = 0.02 * sqrt(squares) + 3e-8 * loss / step;
        if (slope >= fmin(ahead, behind) - slack && slope <= fmax(ahead, behind) + slack)
            return;
    }
    fail_msg("%s: the gradient says %g, and the loss %g to %g", parameter->name, slope, behind,
             ahead);
}

static void gradients_match_finite_differences(void **state) {
    const Variant *variant = *state;
    // In the second, some pairs have no path between them, and some negatives were ignored.
    const Simulation plans[] = {
        SMALL,
        {.users = 40, .items = 30, .likes = 6, .groups = 2, .without_graph = true, .shown = true}};
    for (size_t i = 0; i < G_N_ELEMENTS(plans); i++) {
        g_autoptr(Dataset) data = simulate(plans[i]);
        g_autoptr(Untrained) net =
            untrained_new(model_named(variant->model), data, variant->settings);
        assert_int_equal(impressions_suffice(data), plans[i].shown);
        Parameters *parameters = &net->learner->parameters;
        Gradients *gradients = gradients_new(parameters);
        Rng rng = rng_new(1, 0);
        for (size_t p = 0; p < 2 * parameters->count; p++)
            check_gradient(net, &parameters->all[p / 2], gradients, &rng);
        gradients_free(gradients);
    }
}

static void compare_pairs(const Untrained *net, const Dataset *data, Arena *arena) {
    const Learner *learner = net->learner;
    Id *items = arena_new(arena, Id, data->n_items);
    for (Id item = 0; item < data->n_items; item++)
        items[item] = item;
    for (Id user = 0; user < 4; user++) {
        Batch batch = {.targets = {.runs = 1,
                                   .start = (uint32_t[]){0, data->n_items},
                                   .liked = (uint32_t[]){0}},
                       .users = &user,
                       .pairs = data->n_items,
                       .runs = arena_new0(arena, Id, data->n_items),
                       .items = items,
                       .shares = arena_new0(arena, float, data->n_items)};
        const Tensor *learnt =
            learner->network->score(learner->net, &(Tape){.arena = arena}, &batch);
        const float *served = all_scores(net->serving->model, net->serving->scorer, data->n_items,
                                         known_taste(data, user), arena);
        for (Id item = 0; item < data->n_items; item++)
            assert_near(served[item], learnt->values[item], 1e-4 * (1 + fabsf(served[item])));
    }
}

// The softmax loss of each like, from the served scores of a history that ends just before it.
// Training can agree with that only if no position sees its target or anything later.
static void compare_sequences(const Model *model, const char *settings, const Dataset *data,
                              Arena *arena) {
    g_autofree char *plain = g_strconcat(settings, *settings ? " " : "",
                                         "dropout=0 window=50 negatives=128 loss=softmax", NULL);
    g_autoptr(Untrained) net = untrained_new(model, data, plain);
    double served = 0;
    for (Id user = 0; user < data->n_users; user++) {
        Likes past = dataset_likes(data, user);
        for (past.count = 1; past.count < rows_length(&data->likes, user); past.count++) {
            float *scores =
                all_scores(model, net->serving->scorer, data->n_items, strange_taste(past), arena);
            for (size_t i = 0; i < past.count; i++)
                scores[past.items[i]] = -INFINITY;
            double sum = 0;
            for (Id item = 0; item < data->n_items; item++)
                sum += exp(scores[item] - scores[past.items[past.count]]);
            served += log(sum);
        }
    }
    Gradients *gradients = gradients_new(&net->learner->parameters);
    assert_near(untrained_loss(net, net->learner->n_examples, gradients), served, 1e-5 * served);
    gradients_free(gradients);
}

static void serving_equals_training(void **state) {
    const Variant *variant = *state;
    const Model *model = model_named(variant->model);
    g_auto(Arena) arena = {0};
    g_autoptr(Dataset) data = simulate(SMALL);
    if (!model->network->score) {
        compare_sequences(model, variant->settings, data, &arena);
        return;
    }
    g_autoptr(Untrained) net = untrained_new(model, data, variant->settings);
    compare_pairs(net, data, &arena);
}

// ---- All models

static bool is_odd(const void *context, Id item) {
    (void)context;
    return item % 2;
}

// These catalogues are shorter than any shortlist, so even a model that re-ranks must be exact.
static void check_search(const Trained *trained, Taste taste, size_t k, Arena *arena) {
    const Model *model = trained->model;
    uint32_t n_items = trained->setting.n_items;
    const float *scores = trained_scores(trained, taste, arena);
    for (Id item = 0; item < n_items; item++)
        assert_true(isfinite(scores[item]));
    void *query = model->prepare(trained->scorer, &taste, arena);
    for (Id item = 0; model->ceilings && item < n_items; item++) {
        float ceiling;
        model->ceilings(query, &item, 1, &ceiling, arena);
        assert_true(scores[item] <= ceiling);
    }
    Top expected = top_new(k, (Mask){.allows = is_odd}, arena);
    Top found = top_new(k, expected.mask, arena);
    top_offer_all(&expected, 0, scores, n_items);
    model_search(model, query, n_items, &found, arena);
    assert_int_equal(found.count, MIN(k, n_items / 2));
    const Scored *best = top_finish(&expected), *answer = top_finish(&found);
    for (size_t i = 0; i < found.count; i++) {
        float slack = 1e-5F * (1 + fabsf(best[i].score));
        assert_near(answer[i].score, best[i].score, slack);
        assert_near(answer[i].score, scores[answer[i].item], slack);
        assert_true(i == 0 || answer[i].item != answer[i - 1].item);
    }
}

// The share of the five best unseen items that are of the user's group. Chance is below a quarter.
static double share_in_group(const Trained *trained, const Dataset *data, Id user, Taste taste,
                             Arena *arena) {
    const float *scores = trained_scores(trained, taste, arena);
    Top top = top_new(5, (Mask){0}, arena);
    for (Id item = 0; item < data->n_items; item++)
        if (!simulated_likes(data, user, item))
            top_offer(&top, item, scores[item]);
    double hits = 0;
    for (size_t i = 0; i < top.count; i++)
        hits += top.heap[i].item % PLANTED.groups == user % PLANTED.groups;
    return hits / 5;
}

static void finds_a_planted_pattern(void **state) {
    const Model *model = model_named(((const Variant *)*state)->model);
    g_auto(Arena) arena = {0};
    g_autoptr(Dataset) data = simulate(PLANTED);
    g_autoptr(Trained) trained = must_train(model, data, "");
    enum { ASKED = 20 };
    double known = 0, strange = 0;
    for (Id user = 0; user < ASKED; user++) {
        Taste taste = known_taste(data, user), stranger = strange_taste(taste.likes);
        stranger.likes.count = 5;
        known += share_in_group(trained, data, user, taste, &arena) / ASKED;
        strange += share_in_group(trained, data, user, stranger, &arena) / ASKED;
        check_search(trained, user % 2 ? taste : stranger, 1 + 3 * (size_t)user, &arena);
    }
    bool personal = strcmp(model->name, "popular") != 0;
    if (personal ? known < 0.9 || strange < 0.8 : known > 0.4)
        fail_msg("%.2f in the group for users, and %.2f for strangers", known, strange);
}

static bool same_arrays(const Arrays *a, const Arrays *b) {
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++) {
        size_t length = array_length(a->all[i]);
        same = length == array_length(b->all[i]) &&
               (length == 0 || memcmp(a->all[i]->values, b->all[i]->values, 4 * length) == 0);
    }
    return same;
}

static void a_seed_fixes_the_result(void **state) {
    const Model *model = model_named(((const Variant *)*state)->model);
    g_autoptr(Dataset) data = simulate(SMALL);
    const char *settings = model->network ? "seed=5 epochs=3" : "seed=5";
    g_autoptr(Trained) first = must_train(model, data, settings);
    g_autoptr(Trained) second = must_train(model, data, settings);
    assert_true(same_arrays(&first->arrays, &second->arrays));
    if (model->network) {
        g_autoptr(Trained) other = must_train(model, data, "seed=6 epochs=3");
        assert_false(same_arrays(&first->arrays, &other->arrays));
    }
}

static void copes_with_tiny_and_graphless_data(void **state) {
    const Model *model = model_named(((const Variant *)*state)->model);
    const Simulation plans[] = {
        {.users = 1, .items = 1, .likes = 1, .without_graph = true},
        {.users = 1, .items = 6, .likes = 2, .timed = true},
        {.users = 9, .items = 9, .likes = 1},
        {.users = 4, .items = 5, .likes = 5, .timed = true}, // everyone likes everything
        {.users = 12, .items = 16, .likes = 4, .groups = 2, .without_graph = true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(plans); i++) {
        g_auto(Arena) arena = {0};
        g_autoptr(Dataset) data = simulate(plans[i]);
        g_autoptr(Trained) trained = must_train(model, data, model->network ? "epochs=3" : "");
        Taste taste = known_taste(data, 0);
        check_search(trained, taste, 20, &arena);
        check_search(trained, strange_taste(taste.likes), 2, &arena);
        taste.likes.count = 0; // as after their events were deleted
        taste.changed = true;
        check_search(trained, taste, 2, &arena);
    }
}

static void refuses_empty_data(void **state) {
    const Model *model = model_named(((const Variant *)*state)->model);
    for (uint32_t size = 0; size < 6; size += 3) {
        g_autoptr(Dataset) data = simulate((Simulation){.users = size, .items = size});
        Error error = {0};
        assert_null(try_training(model, data, "", NULL, &error));
        assert_non_null(strstr(error.message, "event"));
    }
}

// ---- The table

typedef struct {
    GArray *tests;
    Arena memory;
} Suite;

static void add(Suite *suite, CMUnitTestFunction check, const char *name, Variant variant) {
    g_autofree char *title = g_strdup_printf("%s %s %s", variant.model, name, variant.settings);
    struct CMUnitTest test = {.name = arena_strdup(&suite->memory, title),
                              .test_func = check,
                              .initial_state =
                                  arena_copy(&suite->memory, &variant, 1, sizeof variant)};
    g_array_append_val(suite->tests, test);
}
#define ADD(suite, check, variant) add(suite, check, #check, variant)

static void add_network_checks(Suite *suite, Variant variant) {
    ADD(suite, gradients_match_finite_differences, variant);
    ADD(suite, serving_equals_training, variant);
}

// An argument such as "kprn*" runs only the tests that match it.
int main(int argc, char **argv) {
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    Suite suite = {.tests = g_array_new(false, false, sizeof(struct CMUnitTest))};
    for (const Model *const *model = MODELS; *model; model++) {
        Variant defaults = {(*model)->name, ""};
        ADD(&suite, finds_a_planted_pattern, defaults);
        ADD(&suite, a_seed_fixes_the_result, defaults);
        ADD(&suite, copes_with_tiny_and_graphless_data, defaults);
        ADD(&suite, refuses_empty_data, defaults);
        if ((*model)->network)
            add_network_checks(&suite, defaults);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(VARIANTS); i++)
        add_network_checks(&suite, VARIANTS[i]);
    int failed = _cmocka_run_group_tests("models", (struct CMUnitTest *)suite.tests->data,
                                         suite.tests->len, NULL, NULL);
    g_array_unref(suite.tests);
    arena_clear(&suite.memory);
    return failed;
}
