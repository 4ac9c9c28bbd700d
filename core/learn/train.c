#include "core/learn/train.h"

#include <cblas.h>

#include "core/learn/exam.h"
#include "core/learn/split.h"

extern const Model POPULAR_MODEL;

// More would narrow the intervals a little, and take long on large data.
enum { MOST_USERS = 3000, MOST_SHOWINGS = 200000, ENOUGH_UNLIKED = 4000 };

// Items to predict, in a run for each user.
typedef struct {
    Rows items;
    const Id *users; // by run
} Pairs;

typedef struct {
    const Lesson *lesson;
    const Candidate *candidate;
    const Dataset *learnt;
    Pairs pairs;
    Outcome *outcomes;
} Prediction;

static void predict_run(void *context, size_t run, Arena *scratch) {
    const Prediction *job = context;
    const Model *model = job->lesson->model;
    const Rows *items = &job->pairs.items;
    if (job->lesson->watch->cancelled)
        return;
    void *query =
        exam_prepare(model, job->candidate->scorer, job->learnt, job->pairs.users[run], scratch);
    exam_predict(model, query, rows_at(items, (Id)run), rows_length(items, (Id)run),
                 job->outcomes + items->start[run], scratch);
}

// Sets the values of `outcomes`, which are beside the pairs.
static void predict(const Lesson *lesson, const Candidate *candidate, const Dataset *learnt,
                    Pairs pairs, Outcome *outcomes) {
    pool_run(lesson->pool, pairs.items.count, predict_run,
             &(Prediction){lesson, candidate, learnt, pairs, outcomes});
}

static Calibration calibrate_on_impressions(const Lesson *lesson, const Candidate *candidate) {
    const Dataset *held = lesson->validation;
    size_t room = held->n_impressions + 1, stride = held->n_impressions / MOST_SHOWINGS + 1;
    g_auto(Arena) arena = {0};
    Rows items = {0, arena_new0(&arena, uint32_t, room), arena_new(&arena, Id, room)};
    Id *users = arena_new(&arena, Id, room);
    Outcome *outcomes = arena_new0(&arena, Outcome, room);
    uint32_t count = 0;
    for (size_t i = 0; i < held->n_impressions; i++) {
        Impression shown = held->impressions[i];
        // Clicks are scarce, so only the rest are thinned. The fit restores the true rate.
        if ((!shown.clicked && mix64(i) % stride) ||
            !rows_length(&lesson->train->likes, shown.user))
            continue;
        if (!count || users[items.count - 1] != shown.user)
            users[items.count++] = shown.user;
        items.ids[count] = shown.item;
        outcomes[count].clicked = shown.clicked;
        items.start[items.count] = ++count;
    }
    predict(lesson, candidate, lesson->train, (Pairs){items, users}, outcomes);

    double clicks = 0;
    for (size_t i = 0; i < lesson->all->n_impressions; i++)
        clicks += lesson->all->impressions[i].clicked;
    Calibration calibration =
        calibration_fit(outcomes, count, clicks / (double)lesson->all->n_impressions);
    calibration.on_impressions = true;
    return calibration;
}

static bool compare_with_popular(const Lesson *lesson, const Exam *exam, const Marks *marks,
                                 Validation *validation, Error *error) {
    g_autoptr(Candidate) baseline =
        candidate_new(&POPULAR_MODEL, NULL, lesson->train, lesson->options, error);
    g_auto(Marks) popular = {0};
    if (!baseline || !exam_sit(exam, &POPULAR_MODEL, baseline->scorer, lesson->pool, lesson->watch,
                               &popular, error))
        return false;
    size_t users = exam->n_users;
    g_autofree double *leads = g_new(double, users);
    for (size_t i = 0; i < users; i++)
        leads[i] = marks->ndcg[i] - popular.ndcg[i];
    *validation = (Validation){.users = users,
                               .recall = estimate_mean(marks->recall, users),
                               .ndcg = estimate_mean(marks->ndcg, users),
                               .auc = estimate_mean(marks->auc, users),
                               .popular_recall = estimate_mean(popular.recall, users),
                               .popular_ndcg = estimate_mean(popular.ndcg, users),
                               .lead = estimate_mean(leads, users)};
    return true;
}

// What is known of the model before it sees the validation likes.
typedef struct {
    Exam exam;
    Calibration calibration;
    Pairs unliked;     // the exam's first negatives
    Outcome *log_odds; // beside them
} Findings;

// The exam's users are in random order, so the first are a fair sample.
static Pairs first_negatives(const Exam *exam) {
    Pairs pairs = {exam->negatives, exam->users};
    while (pairs.items.count && pairs.items.start[pairs.items.count - 1] >= ENOUGH_UNLIKED)
        pairs.items.count--;
    return pairs;
}

static Outcome *predict_unliked(const Lesson *lesson, const Candidate *candidate,
                                const Dataset *learnt, Pairs unliked) {
    Outcome *outcomes = g_new0(Outcome, rows_total(&unliked.items) + 1);
    predict(lesson, candidate, learnt, unliked, outcomes);
    return outcomes;
}

static bool measure(const Lesson *lesson, void *student, Findings *findings, Validation *validation,
                    Error *error) {
    const Exam *exam = &findings->exam;
    g_autoptr(Candidate) studied =
        candidate_new(lesson->model, student, lesson->train, lesson->options, error);
    g_auto(Marks) marks = {0};
    if (!studied ||
        !exam_sit(exam, lesson->model, studied->scorer, lesson->pool, lesson->watch, &marks, error))
        return false;
    findings->calibration = impressions_suffice(lesson->all)
                                ? calibrate_on_impressions(lesson, studied)
                                : calibration_fit(marks.outcomes, marks.n_outcomes, 0.5);
    findings->unliked = first_negatives(exam);
    findings->log_odds = predict_unliked(lesson, studied, lesson->train, findings->unliked);
    return compare_with_popular(lesson, exam, &marks, validation, error);
}

// Absorbing stretches and shifts the scores, and leaves no unseen like to calibrate on again. But
// unliked items stay unseen, and they show by how much.
static bool finish(const Lesson *lesson, void *student, Findings *findings, Arrays *arrays,
                   Error *error) {
    g_autoptr(Candidate) finished =
        candidate_new(lesson->model, student, lesson->all, lesson->options, error);
    if (!finished)
        return false;
    g_autofree Outcome *log_odds =
        predict_unliked(lesson, finished, lesson->all, findings->unliked);
    calibration_follow(&findings->calibration, findings->log_odds, log_odds,
                       rows_total(&findings->unliked.items));
    arrays_adopt(arrays, &finished->arrays, "");
    trained_add_calibration(&findings->calibration, arrays);
    return arrays_check_converged(arrays, error);
}

static bool learn(const Lesson *lesson, Arrays *arrays, Validation *validation, Error *error) {
    void *student = lesson->model->study(lesson, error);
    if (!student)
        return false;
    Findings findings = {.exam =
                             exam_new(lesson->train, lesson->validation, VALIDATION_K, MOST_USERS,
                                      (uint64_t)options_get(lesson->options, "seed"))};
    bool learnt = measure(lesson, student, &findings, validation, error) &&
                  lesson->model->absorb(student, error) &&
                  finish(lesson, student, &findings, arrays, error);
    lesson->model->dismiss(student);
    exam_clear(&findings.exam);
    g_free(findings.log_odds);
    return learnt;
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
