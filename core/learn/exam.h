// Measures a model through its serving form, on likes that it has not seen.
#pragma once

#include "core/learn/metrics.h"
#include "core/learn/sampling.h"
#include "core/models/model.h"

// Always returns false. `what` names the array or figure that is no longer finite.
bool error_diverged(Error *error, const char *what);
bool arrays_check_converged(const Arrays *arrays, Error *error);

// A student's present knowledge, frozen and opened. It borrows the dataset that was learnt.
typedef struct {
    const Model *model;
    Arrays arrays;
    Setting setting;
    void *scorer;
} Candidate;

// Fails when a value is not finite, which means that training diverged.
Candidate *candidate_new(const Model *model, void *student, const Dataset *learnt,
                         const Options *options, Error *error);
void candidate_free(Candidate *candidate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Candidate, candidate_free)

// Validation ranks this many items.
enum { VALIDATION_K = 20 };

// The questions. They are the same for every model, so that figures can be paired by user.
typedef struct {
    const Dataset *train, *held;
    size_t k, n_users;
    Id *users;      // [n_users]; each has likes in both datasets
    Rows negatives; // by place in `users`: a random item for each held like, liked in neither
} Exam;

// Asks about `most_users` at the most, chosen at random.
Exam exam_new(const Dataset *train, const Dataset *held, size_t k, size_t most_users,
              uint64_t seed);
void exam_clear(Exam *exam);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Exam, exam_clear)

// The query of a user as `train` knows them, and its log-odds as the values of `outcomes`.
void *exam_prepare(const Model *model, const void *scorer, const Dataset *train, Id user,
                   Arena *arena);
void exam_predict(const Model *model, void *query, const Id *items, size_t count, Outcome *outcomes,
                  Arena *arena);

// The answers of one model. Arrays of figures are by place in exam->users.
typedef struct {
    double *recall, *precision, *hit, *ndcg, *auc;
    Id *ranked; // [n_users][k], filled up with NO_ID
    // Log-odds before calibration. A user's start at twice negatives.start[place]: first the held
    // likes, then as many negatives.
    Outcome *outcomes;
    size_t n_outcomes;
} Marks;

// Fails only when the job is cancelled.
bool exam_sit(const Exam *exam, const Model *model, const void *scorer, Pool *pool,
              const Watch *watch, Marks *marks, Error *error);
void marks_clear(Marks *marks);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Marks, marks_clear)
