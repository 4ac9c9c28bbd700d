// How long a network trains. Studying runs in rounds, each followed by a validation. A round that
// brings no gain lowers the learning rate, and `patience` of them end it. Absorbing goes on from
// the best round with all the likes, while the rate falls to zero.
#include "core/learn/network.h"

#include <math.h>

#include "core/base/times.h"
#include "core/learn/exam.h"
#include "core/learn/learner.h"

const Option NETWORK_OPTIONS[] = {
    {"epochs", OPTION_INTEGER, 200, 1, 100000, "The most passes over the likes", NULL},
    {"patience", OPTION_INTEGER, 4, 1, 100000,
     "Training stops after this many validations in a row without a gain", NULL},
    {"learning_rate", OPTION_REAL, AUTOMATIC, 1e-6, 1e6, "Adam's step size at the start", NULL},
    {"regularisation", OPTION_REAL, AUTOMATIC, 0, 100,
     "Weight of the L2 penalty on the vectors that a like involves", NULL},
    {"batch_size", OPTION_INTEGER, AUTOMATIC, 1, 1e8, "Likes in one step", NULL},
    {"loss", OPTION_CHOICE, LOSS_SOFTMAX, 0, 0, "How a like is set against its negatives",
     LOSS_NAMES},
    {"negatives", OPTION_INTEGER, AUTOMATIC, 1, 1024, "Random items set against each like", NULL},
    {"group", OPTION_INTEGER, AUTOMATIC, 1, 256, "Likes of one user that share their negatives",
     NULL},
    {0},
};

static const double ROUND_LIKES = 4e6;  // a longer epoch is validated in several rounds
static const double LEAST_GAIN = 0.001; // relative; a smaller one is kept, but tries the patience
static const double SLOWING = 0.7;      // of the rate, after a round without a gain
static const double STUDY_SHARE = 0.7;  // of the time allowed, and of the progress shown
static const double ABSORB_LENGTH = 0.5, ABSORB_RATE = 0.5; // relative to studying
static const double ABSURD_LOSS = 1e6;                      // for one like
enum { BLIND_EPOCHS = 30 };                                 // when nothing can be validated

// Steps through one epoch after another.
typedef struct {
    Learner *learner;
    size_t step, steps; // within the epoch
    double epochs;      // done so far
    double loss;        // summed over...
    size_t taken;       // ...this many steps
    double fraction;
    int64_t reported_at;
    char stage[64];
} Course;

static Course course_new(Learner *learner, const char *verb) {
    Course course = {.learner = learner, .steps = learner_deal(learner)};
    g_snprintf(course.stage, sizeof course.stage, "%s %s", verb, learner->lesson.model->name);
    return course;
}

static bool take_step(Course *course, double rate, Error *error) {
    Watch *watch = course->learner->lesson.watch;
    if (course->step == course->steps) {
        course->steps = learner_deal(course->learner);
        course->step = 0;
    }
    if (course->steps == 0) {
        course->epochs++;
        return true;
    }
    double loss = learner_step(course->learner, course->step++, (float)rate);
    course->epochs = floor(course->epochs) + (double)course->step / (double)course->steps;
    course->loss += loss;
    course->taken++;
    if (g_get_monotonic_time() - course->reported_at > SECOND) {
        course->reported_at = g_get_monotonic_time();
        watch_report(watch, (Progress){.stage = course->stage, .fraction = course->fraction});
    }
    return loss < ABSURD_LOSS ? watch_continue(watch, error) : error_diverged(error, "loss");
}

static size_t parameter_bytes(const Parameter *parameter) {
    return (size_t)parameter->rows * parameter->columns * sizeof(float);
}

typedef struct {
    Course course;
    Exam exam;
    double rate, reserve; // studying ends with `reserve` seconds left
    double best, bar;     // the best merit so far, and the one that counts as a gain
    size_t rounds, rounds_without_gain;
    float *best_values[MAX_PARAMETERS];
} Study;

static void remember_best(Study *study) {
    Learner *learner = study->course.learner;
    for (size_t i = 0; i < learner->parameters.count; i++) {
        const Parameter *parameter = &learner->parameters.all[i];
        g_free(study->best_values[i]);
        study->best_values[i] = g_memdup2(parameter->values, parameter_bytes(parameter));
    }
    learner->best_epochs = study->course.epochs;
}

static void return_to_best(Study *study) {
    const Parameters *parameters = &study->course.learner->parameters;
    for (size_t i = 0; i < parameters->count; i++) {
        if (study->best_values[i])
            memcpy(parameters->all[i].values, study->best_values[i],
                   parameter_bytes(&parameters->all[i]));
        g_free(study->best_values[i]);
    }
}

// A model serves both rankings and probabilities, and AUC steadies the noisier NDCG.
static bool validate(Study *study, double *ndcg, double *merit, Error *error) {
    Learner *learner = study->course.learner;
    const Lesson *lesson = &learner->lesson;
    int64_t began = g_get_monotonic_time();
    g_autoptr(Candidate) candidate =
        candidate_new(lesson->model, learner, lesson->train, lesson->options, error);
    g_auto(Marks) marks = {0};
    if (!candidate || !exam_sit(&study->exam, lesson->model, candidate->scorer, lesson->pool,
                                lesson->watch, &marks, error))
        return false;
    *ndcg = estimate_mean(marks.ndcg, study->exam.n_users).mean;
    *merit = *ndcg + outcomes_auc(marks.outcomes, marks.n_outcomes);
    learner->check_seconds = seconds_since(began);
    return true;
}

static bool review_round(Study *study, int64_t began, Error *error) {
    Course *course = &study->course;
    double seconds = seconds_since(began);
    double ndcg, merit;
    if (!validate(study, &ndcg, &merit, error))
        return false;
    watch_report(course->learner->lesson.watch,
                 (Progress){course->stage, course->fraction, (unsigned)ceil(course->epochs),
                            course->loss / fmax((double)course->taken, 1), ndcg, seconds});
    course->loss = 0;
    course->taken = 0;

    if (!(merit < study->best)) {
        study->best = merit;
        remember_best(study);
    }
    if (merit <= study->bar) {
        study->rounds_without_gain++;
        study->rate *= SLOWING;
    } else {
        study->rounds_without_gain = 0;
        study->bar = merit * (1 + LEAST_GAIN);
    }
    return true;
}

static bool run_rounds(Study *study, Error *error) {
    Course *course = &study->course;
    const Lesson *lesson = &course->learner->lesson;
    double most = options_get(lesson->options, "epochs");
    most = study->exam.n_users ? most : fmin(most, BLIND_EPOCHS);
    double patience = options_get(lesson->options, "patience");
    const Plan *plan = &course->learner->plan;
    double length = (double)plan->check_every; // of a round, in epochs
    if (length == 1 && plan->part && !plan->epoch_likes)
        length /= ceil(rows_total(&lesson->train->likes) / ROUND_LIKES);

    for (bool late = false; !late && course->epochs < most;) {
        double end = fmin((double)++study->rounds * length, most);
        int64_t began = g_get_monotonic_time();
        while (!late && course->epochs < end) {
            // Nobody knows when the gains will stop, so the fraction only approaches its end.
            double rounds = course->epochs / length;
            double by_time =
                1 - watch_seconds_left(lesson->watch) * (1 - STUDY_SHARE) / study->reserve;
            course->fraction =
                fmax(fmin(by_time, STUDY_SHARE),
                     STUDY_SHARE * fmax(course->epochs / most, rounds / (rounds + 10)));
            if (!take_step(course, study->rate, error))
                return false;
            late = watch_time_is_up(lesson->watch, study->reserve);
        }
        if (!review_round(study, began, error))
            return false;
        if ((double)study->rounds_without_gain >= patience)
            break;
    }
    return true;
}

void *network_study(const Lesson *lesson, Error *error) {
    double seconds = watch_seconds_left(lesson->watch);
    g_autoptr(Learner) learner = learner_new(lesson);
    Study study = {
        .course = course_new(learner, "training"),
        .exam = exam_new(lesson->train, lesson->validation, VALIDATION_K, learner->plan.check_users,
                         (uint64_t)options_get(lesson->options, "seed")),
        .rate = options_get(lesson->options, "learning_rate"),
        .reserve = isfinite(seconds) ? fmax(seconds, 1e-3) * (1 - STUDY_SHARE) : 0,
    };
    bool studied = run_rounds(&study, error);
    return_to_best(&study);
    exam_clear(&study.exam);
    learner->fraction = study.course.fraction;
    return studied ? g_steal_pointer(&learner) : NULL;
}

bool network_absorb(void *student, Error *error) {
    Learner *learner = student;
    Watch *watch = learner->lesson.watch;
    learner_use(learner, learner->lesson.all);
    Course course = course_new(learner, "finishing");
    double epochs = ceil(learner->best_epochs * ABSORB_LENGTH);
    double rate = ABSORB_RATE * options_get(learner->lesson.options, "learning_rate");
    double reserve = learner->check_seconds, allowed = watch_seconds_left(watch) - reserve;

    for (double done = 0; done < 1;) {
        course.fraction = learner->fraction + (1 - learner->fraction) * done;
        if (!take_step(&course, rate * (1 - done), error))
            return false;
        // Short of time, the rate follows the clock, so that it still ends at zero.
        double used = 1 - (watch_seconds_left(watch) - reserve) / allowed;
        done = course.epochs / epochs;
        if (watch_time_is_up(watch, reserve))
            break;
        if (used > 0.25 && used > done) {
            watch->ran_out_of_time = true;
            done = used;
        }
    }
    return true;
}

void network_freeze(void *student, Arrays *arrays) {
    Learner *learner = student;
    arena_clear(&learner->scratch); // as large as the arrays that are about to be made
    for (size_t i = 0; i < learner->parameters.count; i++) {
        const Parameter *each = &learner->parameters.all[i];
        if (!each->transient)
            arrays_add(arrays, each->name, ARRAY_FLOAT, each->rows, each->columns, each->values)
                ->per_user = each->per_user;
    }
    if (learner->network->freeze)
        learner->network->freeze(learner->net, learner->sampler.data, learner->lesson.pool, arrays);
}

void network_dismiss(void *student) {
    learner_free(student);
}

// A value has two moments, a gradient, a best copy and two frozen ones. A like is in the split
// datasets, the sampler and the groups.
size_t network_bytes(const Dataset *data, size_t values) {
    return 7 * sizeof(float) * values + 24 * (size_t)rows_total(&data->likes);
}
