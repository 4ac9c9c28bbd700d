#include "core/learn/train.h"

#include <cblas.h>

#include "core/learn/exam.h"
#include "core/learn/split.h"

extern const Model POPULAR_MODEL;

// More would narrow the intervals a little, and take long on large data.
enum { MOST_USERS = 3000, MOST_SHOWINGS = 200000 };

// Held showings in runs, one for each user, and what the model says of them.
typedef struct {
    const Lesson *lesson;
    const Candidate *candidate;
    Rows items;
    Id *users;         // by run
    Outcome *outcomes; // beside items.ids
} Showings;

static void predict_showings(void *context, size_t run, Arena *scratch) {
    const Showings *shown = context;
    const Lesson *lesson = shown->lesson;
    if (lesson->watch->cancelled)
        return;
    void *query = exam_prepare(lesson->model, shown->candidate->scorer, lesson->train,
                               shown->users[run], scratch);
    exam_predict(lesson->model, query, rows_at(&shown->items, (Id)run),
                 rows_length(&shown->items, (Id)run), shown->outcomes + shown->items.start[run],
                 scratch);
}

static Calibration calibrate_on_impressions(const Lesson *lesson, const Candidate *candidate) {
    const Dataset *held = lesson->validation;
    size_t room = held->n_impressions + 1, stride = held->n_impressions / MOST_SHOWINGS + 1;
    g_auto(Arena) arena = {0};
    Showings shown = {lesson,
                      candidate,
                      {0, arena_new0(&arena, uint32_t, room), arena_new(&arena, Id, room)},
                      arena_new(&arena, Id, room),
                      arena_new0(&arena, Outcome, room)};
    uint32_t count = 0;
    for (size_t i = 0; i < held->n_impressions; i++) {
        Impression each = held->impressions[i];
        // Clicks are scarce, so only the rest are thinned. The fit restores the true rate.
        if ((!each.clicked && i % stride) || !rows_length(&lesson->train->likes, each.user))
            continue;
        if (!count || shown.users[shown.items.count - 1] != each.user)
            shown.users[shown.items.count++] = each.user;
        shown.items.ids[count] = each.item;
        shown.outcomes[count].clicked = each.clicked;
        shown.items.start[shown.items.count] = ++count;
    }
    pool_run(lesson->pool, shown.items.count, predict_showings, &shown);

    double clicks = 0;
    for (size_t i = 0; i < lesson->all->n_impressions; i++)
        clicks += lesson->all->impressions[i].clicked;
    Calibration calibration =
        calibration_fit(shown.outcomes, count, clicks / (double)lesson->all->n_impressions);
    calibration.on_impressions = true;
    return calibration;
}

static bool examine_popular(const Lesson *lesson, const Exam *exam, Marks *marks, Error *error) {
    const Model *popular = &POPULAR_MODEL;
    g_autoptr(Candidate) candidate =
        candidate_new(popular, NULL, lesson->train, lesson->options, error);
    return candidate &&
           exam_sit(exam, popular, candidate->scorer, lesson->pool, lesson->watch, marks, error);
}

static bool measure(const Lesson *lesson, void *student, Validation *validation,
                    Calibration *calibration, Error *error) {
    g_auto(Exam) exam = exam_new(lesson->train, lesson->validation, VALIDATION_K, MOST_USERS,
                                 (uint64_t)options_get(lesson->options, "seed"));
    g_autoptr(Candidate) candidate =
        candidate_new(lesson->model, student, lesson->train, lesson->options, error);
    g_auto(Marks) marks = {0}, popular = {0};
    if (!candidate || !examine_popular(lesson, &exam, &popular, error) ||
        !exam_sit(&exam, lesson->model, candidate->scorer, lesson->pool, lesson->watch, &marks,
                  error))
        return false;

    size_t users = exam.n_users;
    g_autofree double *leads = g_new(double, users);
    for (size_t i = 0; i < users; i++)
        leads[i] = marks.ndcg[i] - popular.ndcg[i];
    *validation = (Validation){.users = users,
                               .recall = estimate_mean(marks.recall, users),
                               .ndcg = estimate_mean(marks.ndcg, users),
                               .auc = estimate_mean(marks.auc, users),
                               .popular_recall = estimate_mean(popular.recall, users),
                               .popular_ndcg = estimate_mean(popular.ndcg, users),
                               .lead = estimate_mean(leads, users)};
    *calibration = impressions_suffice(lesson->all)
                       ? calibrate_on_impressions(lesson, candidate)
                       : calibration_fit(marks.outcomes, marks.n_outcomes, 0.5);
    return watch_continue(lesson->watch, error);
}

static bool learn(const Lesson *lesson, Arrays *arrays, Validation *validation, Error *error) {
    const Model *model = lesson->model;
    void *student = model->study(lesson, error);
    if (!student)
        return false;
    Calibration calibration;
    bool learnt =
        measure(lesson, student, validation, &calibration, error) && model->absorb(student, error);
    if (learnt) {
        model->freeze(student, arrays);
        trained_add_calibration(&calibration, arrays);
    }
    model->dismiss(student);
    return learnt && arrays_check_converged(arrays, error);
}

bool train(const Model *model, const Dataset *data, Options *options, Pool *pool, Watch *watch,
           Arrays *arrays, Validation *validation, Error *error) {
    if (rows_total(&data->likes) == 0)
        return error_set(error, ERROR_CONFLICT,
                         "there is nothing to learn from: import or post some events first");
    watch->deadline =
        g_get_monotonic_time() + (int64_t)(options_get(options, "max_seconds") * SECOND);
    openblas_set_num_threads(1); // the pool owns the parallelism

    g_auto(Split) split = split_validation(data, (uint64_t)options_get(options, "seed"));
    Lesson lesson = {model, data, split.train, split.held, options, pool, watch};
    if (!learn(&lesson, arrays, validation, error))
        return false;
    split_clear(&split);
    trained_describe(data, pool, arrays);
    return watch_continue(watch, error);
}
