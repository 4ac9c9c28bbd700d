#include "tests/unit/training.h"

#include "tests/unit/unit.h"

const Model *model_named(const char *name) {
    Error error;
    const Model *model = model_find(name, &error);
    assert_succeeded(model, &error);
    return model;
}

Options options_with(const Model *model, const char *settings) {
    Options options = model_options(model);
    g_auto(GStrv) words = g_strsplit_set(settings, " =", -1);
    Error error;
    for (char **word = words; *word; word += 2)
        assert_succeeded(options_parse(&options, word[0], word[1], &error), &error);
    return options;
}

Trained *try_training(const Model *model, const Dataset *data, const char *settings,
                      Validation *validation, Error *error) {
    Options options = options_with(model, settings);
    g_autoptr(Pool) pool = pool_new(2);
    g_auto(Arrays) arrays = {0};
    Watch watch = {0};
    Validation unwanted;
    if (!train(model, data, &options, pool, &watch, &arrays, validation ? validation : &unwanted,
               error))
        return NULL;
    return trained_open(model, &options, &arrays, error);
}

Trained *must_train(const Model *model, const Dataset *data, const char *settings) {
    Error error;
    Trained *trained = try_training(model, data, settings, NULL, &error);
    assert_succeeded(trained, &error);
    return trained;
}

Taste known_taste(const Dataset *data, Id user) {
    return (Taste){user, dataset_likes(data, user), .now = NO_TIME};
}

Taste strange_taste(Likes likes) {
    return (Taste){NO_ID, likes, .changed = true, .now = NO_TIME};
}

float *all_scores(const Model *model, const void *scorer, uint32_t n_items, Taste taste,
                  Arena *arena) {
    Id *items = arena_new(arena, Id, n_items);
    float *scores = arena_new(arena, float, n_items);
    for (Id item = 0; item < n_items; item++)
        items[item] = item;
    model->score(model->prepare(scorer, &taste, arena), items, n_items, scores, arena);
    return scores;
}

float *trained_scores(const Trained *trained, Taste taste, Arena *arena) {
    return all_scores(trained->model, trained->scorer, trained->setting.n_items, taste, arena);
}

Untrained *untrained_new(const Model *model, const Dataset *data, const char *settings) {
    Untrained *untrained = g_new0(Untrained, 1);
    untrained->options = options_with(model, settings);
    untrained->pool = pool_new(1);
    Learner *learner = untrained->learner = learner_new(&(Lesson){
        model, data, data, data, &untrained->options, untrained->pool, &untrained->watch});
    Rng rng = rng_new(7, 0);
    for (size_t p = 0; p < learner->parameters.count; p++) {
        Parameter *parameter = &learner->parameters.all[p];
        for (size_t i = 0; i < (size_t)parameter->rows * parameter->columns; i++)
            parameter->values[i] += 0.25F * rng_normal(&rng);
    }
    learner_deal(learner);
    Error error;
    untrained->serving = candidate_new(model, learner, data, &untrained->options, &error);
    assert_succeeded(untrained->serving, &error);
    return untrained;
}

void untrained_free(Untrained *untrained) {
    candidate_free(untrained->serving);
    learner_free(untrained->learner);
    pool_free(untrained->pool);
    g_free(untrained);
}

double untrained_loss(const Untrained *untrained, size_t count, Gradients *gradients) {
    g_auto(Arena) arena = {0};
    Tape tape = {.arena = &arena, .gradients = gradients, .rng = rng_new(3, 0)};
    gradients_reset(gradients);
    learner_forward(untrained->learner, &tape, 0, count);
    tape_backward(&tape);
    return tape.loss;
}
