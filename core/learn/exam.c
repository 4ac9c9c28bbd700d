#include "core/learn/exam.h"

#include <math.h>

enum { USERS_PER_TASK = 16 };

bool arrays_check_converged(const Arrays *arrays, Error *error) {
    const Array *broken = arrays_find_not_finite(arrays);
    return !broken || error_diverged(error, broken->name);
}

bool error_diverged(Error *error, const char *what) {
    return error_set(error, ERROR_FAILED,
                     "training diverged: \"%s\" grew without bound; lower learning_rate, or raise "
                     "regularisation",
                     what);
}

Candidate *candidate_new(const Model *model, void *student, const Dataset *learnt,
                         const Options *options, Error *error) {
    g_autoptr(Candidate) candidate = g_new0(Candidate, 1);
    candidate->model = model;
    candidate->setting = (Setting){.options = options,
                                   .n_users = learnt->n_users,
                                   .n_items = learnt->n_items,
                                   .n_nodes = learnt->graph.n_nodes,
                                   .n_relations = learnt->graph.n_relations,
                                   .likes = learnt->likes,
                                   .fans = learnt->fans,
                                   .popularity = dataset_popularity(learnt)};
    model->freeze(student, &candidate->arrays);
    if (!arrays_check_converged(&candidate->arrays, error))
        return NULL;
    Shelf shelf = {.arrays = &candidate->arrays, .error = error};
    candidate->scorer = model->open(&candidate->setting, &shelf);
    return candidate->scorer ? g_steal_pointer(&candidate) : NULL;
}

void candidate_free(Candidate *candidate) {
    if (candidate->scorer)
        candidate->model->close(candidate->scorer);
    arrays_clear(&candidate->arrays);
    g_free((float *)candidate->setting.popularity);
    g_free(candidate);
}

static void mark(bool *marks, const Dataset *data, Id user, bool value) {
    for (uint32_t i = 0; i < rows_length(&data->likes, user); i++)
        marks[rows_at(&data->likes, user)[i]] = value;
}

// Someone who likes the whole catalogue leaves no negative to draw.
static bool can_be_asked(const Dataset *train, const Dataset *held, Id user) {
    uint32_t known = rows_length(&train->likes, user), wanted = rows_length(&held->likes, user);
    return known && wanted && known + wanted < train->n_items;
}

Exam exam_new(const Dataset *train, const Dataset *held, size_t k, size_t most_users,
              uint64_t seed) {
    Exam exam = {.train = train, .held = held, .k = k, .users = g_new(Id, train->n_users + 1)};
    for (Id user = 0; user < train->n_users; user++)
        if (can_be_asked(train, held, user))
            exam.users[exam.n_users++] = user;
    Rng rng = rng_new(seed, NO_ID);
    rng_shuffle(&rng, exam.users, exam.n_users);
    exam.n_users = MIN(exam.n_users, most_users);

    exam.negatives = (Rows){(uint32_t)exam.n_users, g_new0(uint32_t, exam.n_users + 1),
                            g_new(Id, rows_total(&held->likes) + 1)};
    g_autofree bool *liked = g_new0(bool, train->n_items);
    for (size_t place = 0; place < exam.n_users; place++) {
        Id user = exam.users[place];
        uint32_t at = exam.negatives.start[place], end = at + rows_length(&held->likes, user);
        mark(liked, train, user, true);
        mark(liked, held, user, true);
        while (at < end) {
            exam.negatives.ids[at] = rng_below(&rng, train->n_items);
            at += !liked[exam.negatives.ids[at]];
        }
        mark(liked, train, user, false);
        mark(liked, held, user, false);
        exam.negatives.start[place + 1] = end;
    }
    return exam;
}

void exam_clear(Exam *exam) {
    g_free(exam->users);
    rows_clear(&exam->negatives);
}

void *exam_prepare(const Model *model, const void *scorer, const Dataset *train, Id user,
                   Arena *arena) {
    Taste *taste = arena_new(arena, Taste, 1);
    *taste = (Taste){.user = user, .likes = dataset_likes(train, user), .now = NO_TIME};
    return model->prepare(scorer, taste, arena);
}

void exam_predict(const Model *model, void *query, const Id *items, size_t count, Outcome *outcomes,
                  Arena *arena) {
    float *logits = arena_new(arena, float, count);
    (model->click ? model->click : model->score)(query, items, count, logits, arena);
    for (size_t i = 0; i < count; i++)
        outcomes[i].value = logits[i];
}

typedef struct {
    const Exam *exam;
    const Model *model;
    const void *scorer;
    const Watch *watch;
    Marks *marks;
} Sitting;

static bool is_unseen(const void *seen, Id item) {
    return !((const bool *)seen)[item];
}

static void mark_ranking(const Sitting *sitting, size_t place, void *query, bool *seen,
                         Arena *arena) {
    const Exam *exam = sitting->exam;
    Marks *marks = sitting->marks;
    Id user = exam->users[place];
    mark(seen, exam->train, user, true);
    Top top = top_new(exam->k, (Mask){is_unseen, seen}, arena);
    model_search(sitting->model, query, exam->train->n_items, &top, arena);
    mark(seen, exam->train, user, false);

    const Scored *ranked = top_finish(&top);
    Likes wanted = dataset_likes(exam->held, user);
    RankingFigures figures =
        ranking_figures(ranked, top.count, exam->k, wanted.items, wanted.count);
    marks->recall[place] = figures.recall;
    marks->precision[place] = figures.precision;
    marks->hit[place] = figures.hit;
    marks->ndcg[place] = figures.ndcg;
    for (size_t rank = 0; rank < exam->k; rank++)
        marks->ranked[place * exam->k + rank] = rank < top.count ? ranked[rank].item : NO_ID;
}

static void mark_clicks(const Sitting *sitting, Id place, void *query, Arena *arena) {
    const Exam *exam = sitting->exam;
    Likes wanted = dataset_likes(exam->held, exam->users[place]);
    size_t count = 2 * wanted.count;
    Id *items = arena_new(arena, Id, count);
    memcpy(items, wanted.items, wanted.count * sizeof(Id));
    memcpy(items + wanted.count, rows_at(&exam->negatives, place), wanted.count * sizeof(Id));

    Outcome *outcomes = sitting->marks->outcomes + 2 * (size_t)exam->negatives.start[place];
    exam_predict(sitting->model, query, items, count, outcomes, arena);
    for (size_t i = 0; i < count; i++)
        outcomes[i].clicked = i < wanted.count;
    sitting->marks->auc[place] =
        outcomes_auc(arena_copy(arena, outcomes, count, sizeof *outcomes), count);
}

static void ask_some(void *context, size_t task, Arena *scratch) {
    const Sitting *sitting = context;
    const Exam *exam = sitting->exam;
    bool *seen = arena_new0(scratch, bool, exam->train->n_items);
    ArenaMark start = arena_mark(scratch);
    size_t end = MIN((task + 1) * USERS_PER_TASK, exam->n_users);
    for (size_t place = task * USERS_PER_TASK; place < end && !sitting->watch->cancelled; place++) {
        void *query =
            exam_prepare(sitting->model, sitting->scorer, exam->train, exam->users[place], scratch);
        mark_ranking(sitting, place, query, seen, scratch);
        mark_clicks(sitting, (Id)place, query, scratch);
        arena_rewind(scratch, start);
    }
}

bool exam_sit(const Exam *exam, const Model *model, const void *scorer, Pool *pool,
              const Watch *watch, Marks *marks, Error *error) {
    size_t users = exam->n_users, n_outcomes = 2 * (size_t)rows_total(&exam->negatives);
    size_t n_ranked = users * exam->k;
    *marks = (Marks){.recall = g_new(double, users),
                     .precision = g_new(double, users),
                     .hit = g_new(double, users),
                     .ndcg = g_new(double, users),
                     .auc = g_new(double, users),
                     .ranked = g_new(Id, n_ranked),
                     .outcomes = g_new(Outcome, n_outcomes),
                     .n_outcomes = n_outcomes};
    Sitting sitting = {exam, model, scorer, watch, marks};
    pool_run(pool, (users + USERS_PER_TASK - 1) / USERS_PER_TASK, ask_some, &sitting);
    return watch_continue(watch, error);
}

void marks_clear(Marks *marks) {
    g_free(marks->recall);
    g_free(marks->precision);
    g_free(marks->hit);
    g_free(marks->ndcg);
    g_free(marks->auc);
    g_free(marks->ranked);
    g_free(marks->outcomes);
    *marks = (Marks){0};
}
