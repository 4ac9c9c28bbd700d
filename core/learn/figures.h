// Turns a contestant's answers into the figures of an evaluation, each with its interval.
#pragma once

#include "core/learn/evaluate.h"
#include "core/learn/exam.h"
#include "core/learn/examinee.h"

// The mean of a[i] - b[i].
Estimate estimate_difference(const double *a, const double *b, size_t count);

Slice slice_of(const double *recall, const double *ndcg, size_t users);

// Fills in recall, precision, hit_rate, ndcg, short_histories and coverage.
void measure_rankings(const Exam *exam, const Marks *marks, Contestant *contestant);

// Each fills in auc, f1 and calibration_error: from the exam's likes and negatives, or from the
// held impressions of about `most_users`.
void measure_sampled_clicks(const Exam *exam, const Marks *marks, Contestant *contestant);
void measure_shown_clicks(const Trial *trial, const Examinee *examinee, size_t most_users,
                          const Watch *watch, Contestant *contestant);
