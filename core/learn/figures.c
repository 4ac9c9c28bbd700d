#include "core/learn/figures.h"

#include <math.h>

Estimate estimate_difference(const double *a, const double *b, size_t count) {
    g_autofree double *differences = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        differences[i] = a[i] - b[i];
    return estimate_mean(differences, count);
}

static double auc_of(const Outcome *outcomes, size_t count) {
    g_autofree Outcome *copy = g_memdup2(outcomes, count * sizeof *outcomes);
    return count ? outcomes_auc(copy, count) : NAN;
}

// A figure of all the outcomes together, with a jackknife's interval: it is worked out again with
// each of 20 groups of users left out. `starts` [users + 1] divides the outcomes by user.
static Estimate estimate_pooled(double (*figure)(const Outcome *, size_t), const Outcome *outcomes,
                                const uint32_t *starts, size_t users) {
    enum { MOST_GROUPS = 20 };
    static const double STUDENT_T = 2.09;
    size_t count = starts[users], groups = MIN(users, MOST_GROUPS);
    g_autofree Outcome *rest = g_new(Outcome, count + 1);
    double whole = figure(outcomes, count), squares = 0;
    for (size_t group = 0; group < groups; group++) {
        size_t from = starts[users * group / groups], to = starts[users * (group + 1) / groups];
        memcpy(rest, outcomes, from * sizeof *rest);
        memcpy(rest + from, outcomes + to, (count - to) * sizeof *rest);
        squares += pow(figure(rest, count - (to - from)) - whole, 2);
    }
    double margin = STUDENT_T * sqrt(squares * (1 - 1 / (double)groups));
    return (Estimate){whole, fmax(whole - margin, 0), fmin(whole + margin, 1)};
}

static void measure_clicks(Contestant *contestant, const Outcome *outcomes, const uint32_t *starts,
                           size_t users) {
    contestant->auc = estimate_pooled(auc_of, outcomes, starts, users);
    contestant->f1 = estimate_pooled(outcomes_f1, outcomes, starts, users);
    contestant->calibration_error =
        estimate_pooled(outcomes_calibration_error, outcomes, starts, users);
}

void measure_sampled_clicks(const Exam *exam, const Marks *marks, Contestant *contestant) {
    g_autofree uint32_t *starts = g_new(uint32_t, exam->n_users + 1);
    for (size_t place = 0; place <= exam->n_users; place++)
        starts[place] = 2 * exam->negatives.start[place];
    measure_clicks(contestant, marks->outcomes, starts, exam->n_users);
}

// On every user who was shown something: to ask only those who clicked would raise the click rate.
void measure_shown_clicks(const Trial *trial, const Examinee *examinee, size_t most_users,
                          const Watch *watch, Contestant *contestant) {
    const Dataset *held = trial->held, *known = trial->known;
    size_t users = 0, stride = known->n_users / most_users + 1;
    g_autofree Outcome *outcomes = g_new(Outcome, held->n_impressions + 1);
    g_autofree Id *items = g_new(Id, held->n_impressions + 1);
    g_autofree uint32_t *starts = g_new0(uint32_t, known->n_users + 1UL);
    g_auto(Arena) arena = {0};
    for (size_t at = 0; at < held->n_impressions && !watch->cancelled; arena_reset(&arena)) {
        Id user = held->impressions[at].user;
        uint32_t first = starts[users], end = first;
        for (; at < held->n_impressions && held->impressions[at].user == user; at++, end++) {
            items[end] = held->impressions[at].item;
            outcomes[end].clicked = held->impressions[at].clicked;
        }
        if (user % stride || !rows_length(&known->likes, user))
            continue;
        exam_predict(&EXAMINEE, exam_prepare(&EXAMINEE, examinee, known, user, &arena),
                     items + first, end - first, outcomes + first, &arena);
        starts[++users] = end;
    }
    measure_clicks(contestant, outcomes, starts, users);
}

Slice slice_of(const double *recall, const double *ndcg, size_t users) {
    return (Slice){users, estimate_mean(recall, users), estimate_mean(ndcg, users)};
}

void measure_rankings(const Exam *exam, const Marks *marks, Contestant *contestant) {
    size_t users = exam->n_users, short_users = 0, listed = 0;
    contestant->recall = estimate_mean(marks->recall, users);
    contestant->precision = estimate_mean(marks->precision, users);
    contestant->hit_rate = estimate_mean(marks->hit, users);
    contestant->ndcg = estimate_mean(marks->ndcg, users);

    g_autofree double *recall = g_new(double, users), *ndcg = g_new(double, users);
    for (size_t place = 0; place < users; place++) {
        recall[short_users] = marks->recall[place];
        ndcg[short_users] = marks->ndcg[place];
        short_users += rows_length(&exam->train->likes, exam->users[place]) <= SHORT_HISTORY;
    }
    contestant->short_histories = slice_of(recall, ndcg, short_users);

    g_autofree bool *met = g_new0(bool, exam->train->n_items);
    for (size_t i = 0; i < users * exam->k; i++) {
        if (marks->ranked[i] != NO_ID && !met[marks->ranked[i]]) {
            met[marks->ranked[i]] = true;
            listed++;
        }
    }
    contestant->coverage = (double)listed / exam->train->n_items;
}
