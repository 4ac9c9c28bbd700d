#include "core/learn/evaluate.h"

#include <math.h>

#include "core/base/times.h"
#include "core/learn/figures.h"
#include "core/learn/train.h"

extern const Model POPULAR_MODEL;

static const Estimate UNKNOWN = {NAN, NAN, NAN};

// New items are ranked among this many at the most, beside those that were liked.
enum { MOST_NEW_RIVALS = 2000 };

// One evaluation in progress.
typedef struct {
    Evaluation *evaluation;
    Pool *pool;
    Watch *watch;
    Trial trial;
    Exam exam;
    Dataset *held_new; // the held likes of new items
    Exam exam_new;
    GArray *new_items;
    Marks *marks; // by contestant

    // The watch's own listener, which hears of each training as a part of the whole.
    void (*report)(void *context, const Progress *progress);
    void *context;
    char stage[80];
    size_t trained, trainings;
} Contest;

static void pass_on(void *context, const Progress *progress) {
    const Contest *contest = context;
    double fraction = ((double)contest->trained + progress->fraction) / (double)contest->trainings;
    if (contest->report)
        contest->report(contest->context,
                        &(Progress){.stage = contest->stage, .fraction = fraction});
}

static void contest_clear(Contest *contest) {
    contest->watch->report = contest->report;
    contest->watch->context = contest->context;
    for (size_t i = 0; i < contest->evaluation->n_contestants; i++)
        marks_clear(&contest->marks[i]);
    g_free(contest->marks);
    exam_clear(&contest->exam);
    exam_clear(&contest->exam_new);
    dataset_free(contest->held_new);
    g_array_unref(contest->new_items);
    trial_clear(&contest->trial);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Contest, contest_clear)

// ---- The questions

// A like that the protocol left unused must not be taken for a negative.
static void redraw_liked_negatives(Exam *exam, const Dataset *data, uint64_t seed) {
    g_auto(Sampler) sampler = sampler_new(data);
    Rng rng = rng_new(seed, 0);
    for (Id place = 0; place < exam->n_users; place++) {
        Id user = exam->users[place];
        for (uint32_t at = exam->negatives.start[place]; at < exam->negatives.start[place + 1];
             at++) {
            Id *negative = &exam->negatives.ids[at];
            Id other = sampler_likes(&sampler, user, *negative)
                           ? sampler_unliked(&sampler, user, &rng)
                           : NO_ID;
            *negative = other == NO_ID ? *negative : other;
        }
    }
}

static void set_new_item_questions(Contest *contest) {
    const Evaluation *evaluation = contest->evaluation;
    const Dataset *taught = contest->trial.taught, *held = contest->trial.held;
    size_t rivals = evaluation->protocol == PROTOCOL_NEW_ITEMS ? 0 : MOST_NEW_RIVALS;
    for (Id item = 0; item < taught->n_items; item++) {
        bool wanted = rows_length(&held->fans, item) > 0;
        if (rows_length(&taught->fans, item) || (!wanted && !rivals))
            continue;
        rivals -= !wanted;
        g_array_append_val(contest->new_items, item);
    }
    // Among fewer than k, every model finds them all.
    bool telling =
        contest->new_items->len > evaluation->k || evaluation->protocol == PROTOCOL_NEW_ITEMS;
    g_autofree bool *keep = g_new(bool, rows_total(&held->likes) + 1UL);
    for (uint32_t at = 0; at < rows_total(&held->likes); at++)
        keep[at] = telling && !rows_length(&taught->fans, held->likes.ids[at]);
    contest->held_new = dataset_subset(held, keep);
    contest->exam_new = exam_new(contest->trial.known, contest->held_new, evaluation->k,
                                 evaluation->most_users, evaluation->seed);
}

static bool set_questions(Contest *contest, const Dataset *data, Error *error) {
    Evaluation *evaluation = contest->evaluation;
    Trial *trial = &contest->trial;
    if (evaluation->protocol == PROTOCOL_GIVEN)
        *trial = trial_given(data, evaluation->test, evaluation->n_test, evaluation->seed);
    else if (!trial_cut(data, evaluation->protocol, evaluation->seed, trial, error))
        return false;
    contest->exam = exam_new(trial->known, trial->held, evaluation->k, evaluation->most_users,
                             evaluation->seed);
    evaluation->users = contest->exam.n_users;
    evaluation->train_likes = rows_total(&trial->taught->likes);
    evaluation->test_likes = rows_total(&trial->held->likes);
    if (!evaluation->users)
        return error_set(error, ERROR_CONFLICT,
                         "there is nobody to measure on: no user has both likes to learn from and "
                         "likes to test (%zu and %zu in all); add events, or try another protocol",
                         evaluation->train_likes, evaluation->test_likes);
    redraw_liked_negatives(&contest->exam, data, evaluation->seed);
    set_new_item_questions(contest);
    return true;
}

// ---- The contest

static Trained *train_contestant(Contest *contest, const Contestant *contestant, const char *how,
                                 Error *error) {
    const Model *model = contestant->model;
    g_snprintf(contest->stage, sizeof contest->stage, "evaluating %s%s", model->name, how);
    watch_report(contest->watch, (Progress){0});
    Options options = contestant->options;
    g_auto(Arrays) arrays = {0};
    Validation validation;
    if (!train(model, contest->trial.taught, &options, contest->pool, contest->watch, &arrays,
               &validation, error)) {
        error_prefix(error, "%s: ", model->name);
        return NULL;
    }
    contest->trained++;
    return trained_open(model, &options, &arrays, error);
}

static Examinee examinee_of(const Contest *contest, const Trained *trained, bool among_new) {
    Protocol protocol = contest->evaluation->protocol;
    Examinee examinee = {.trained = trained, .visitors = protocol == PROTOCOL_NEW_USERS};
    if (among_new || protocol == PROTOCOL_NEW_ITEMS) {
        examinee.among = (const Id *)contest->new_items->data;
        examinee.n_among = contest->new_items->len;
    }
    return examinee;
}

static bool sit(const Contest *contest, const Exam *exam, const Trained *trained, Marks *marks,
                Error *error) {
    Examinee examinee = examinee_of(contest, trained, exam == &contest->exam_new);
    return exam_sit(exam, &EXAMINEE, &examinee, contest->pool, contest->watch, marks, error);
}

static bool examine(Contest *contest, Contestant *contestant, Marks *marks, Error *error) {
    int64_t started = g_get_monotonic_time();
    g_autoptr(Trained) trained = train_contestant(contest, contestant, "", error);
    contestant->seconds = seconds_since(started);
    g_auto(Marks) of_new = {0};
    if (!trained || !sit(contest, &contest->exam, trained, marks, error) ||
        !sit(contest, &contest->exam_new, trained, &of_new, error))
        return false;
    measure_rankings(&contest->exam, marks, contestant);
    contestant->new_items = slice_of(of_new.recall, of_new.ndcg, contest->exam_new.n_users);
    contestant->graph_gain = UNKNOWN;
    Examinee examinee = examinee_of(contest, trained, false);
    // Items that were only made to look new say nothing about how often new ones are clicked.
    if (contest->evaluation->protocol == PROTOCOL_NEW_ITEMS)
        contestant->auc = contestant->f1 = contestant->calibration_error = UNKNOWN;
    else if (trained->calibration.on_impressions)
        measure_shown_clicks(&contest->trial, &examinee, contest->evaluation->most_users,
                             contest->watch, contestant);
    else
        measure_sampled_clicks(&contest->exam, marks, contestant);
    return watch_continue(contest->watch, error);
}

static bool examine_shuffled(Contest *contest, Contestant *contestant, const Marks *real,
                             Error *error) {
    g_autoptr(Trained) trained =
        train_contestant(contest, contestant, " with a shuffled graph", error);
    g_auto(Marks) marks = {0};
    if (!trained || !sit(contest, &contest->exam, trained, &marks, error))
        return false;
    contestant->graph_gain = estimate_difference(real->ndcg, marks.ndcg, contest->exam.n_users);
    return true;
}

static void rank_contestants(Evaluation *evaluation, const Marks *marks) {
    Contestant *all = evaluation->contestants;
    size_t best = 0;
    for (size_t i = 1; i < evaluation->n_contestants; i++)
        best = all[i].ndcg.mean > all[best].ndcg.mean ? i : best;
    evaluation->best = &all[best];
    for (size_t i = 0; i < evaluation->n_contestants; i++)
        all[i].behind_best =
            estimate_difference(marks[best].ndcg, marks[i].ndcg, evaluation->users);
}

bool evaluate(Evaluation *evaluation, const Dataset *data, Pool *pool, Watch *watch, Error *error) {
    size_t count = evaluation->n_contestants;
    bool shuffle = evaluation->shuffled_graph && !graph_is_empty(&data->graph);
    g_auto(Contest) contest = {.evaluation = evaluation,
                               .pool = pool,
                               .watch = watch,
                               .new_items = g_array_sized_new(false, false, sizeof(Id), 1),
                               .marks = g_new0(Marks, count),
                               .report = watch->report,
                               .context = watch->context,
                               .trainings = shuffle ? 2 * count : count};
    watch->report = pass_on;
    watch->context = &contest;
    if (!set_questions(&contest, data, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!examine(&contest, &evaluation->contestants[i], &contest.marks[i], error))
            return false;
    rank_contestants(evaluation, contest.marks);

    if (shuffle)
        dataset_shuffle_graph(contest.trial.taught, evaluation->seed);
    for (size_t i = 0; shuffle && i < count; i++)
        if (evaluation->contestants[i].model != &POPULAR_MODEL &&
            !examine_shuffled(&contest, &evaluation->contestants[i], &contest.marks[i], error))
            return false;
    return true;
}

char *evaluation_verdict(const Evaluation *evaluation) {
    const Contestant *best = evaluation->best, *second = NULL, *popular = NULL;
    for (size_t i = 0; i < evaluation->n_contestants; i++) {
        const Contestant *each = &evaluation->contestants[i];
        popular = each->model == &POPULAR_MODEL ? each : popular;
        if (each != best && (!second || each->ndcg.mean > second->ndcg.mean))
            second = each;
    }
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Use %s: its NDCG@%zu of %.3f is ", best->model->name, evaluation->k,
                    best->ndcg.mean);
    if (!second)
        g_string_append(text, "the only one measured");
    else
        g_string_append_printf(
            text,
            second->behind_best.low > 0
                ? "clearly ahead of %s at %.3f"
                : "the highest, though these data cannot tell it from %s at %.3f",
            second->model->name, second->ndcg.mean);
    if (popular && popular != best && popular != second)
        g_string_append_printf(text,
                               popular->behind_best.low > 0
                                   ? ", and popularity gets %.3f"
                                   : ", and not clearly ahead of popularity at %.3f",
                               popular->ndcg.mean);
    g_string_append_c(text, '.');
    return g_string_free(text, false);
}
