#include "core/learn/examinee.h"

typedef struct {
    const Examinee *examinee;
    const Model *model;
    Taste taste;
    void *inner;
} Query;

static void *prepare(const void *scorer, const Taste *taste, Arena *arena) {
    const Examinee *examinee = scorer;
    Query *query = arena_new(arena, Query, 1);
    *query = (Query){examinee, examinee->trained->model, *taste, NULL};
    if (examinee->visitors) {
        query->taste.user = NO_ID;
        query->taste.changed = true;
    }
    query->inner = query->model->prepare(examinee->trained->scorer, &query->taste, arena);
    return query;
}

static void search(void *pointer, Top *top, Arena *arena) {
    const Query *query = pointer;
    const Examinee *examinee = query->examinee;
    if (!examinee->among) {
        model_search(query->model, query->inner, examinee->trained->setting.n_items, top, arena);
        return;
    }
    float *scores = arena_new(arena, float, examinee->n_among);
    query->model->score(query->inner, examinee->among, examinee->n_among, scores, arena);
    for (size_t i = 0; i < examinee->n_among; i++)
        top_offer(top, examinee->among[i], scores[i]);
}

// These are probabilities, as /predict would give them.
static void click(void *pointer, const Id *items, size_t count, float *values, Arena *arena) {
    const Query *query = pointer;
    const Model *model = query->model;
    (model->click ? model->click : model->score)(query->inner, items, count, values, arena);
    for (size_t i = 0; i < count; i++)
        values[i] = calibration_probability(&query->examinee->trained->calibration, values[i]);
}

const Model EXAMINEE = {.name = "examinee", .prepare = prepare, .search = search, .click = click};
