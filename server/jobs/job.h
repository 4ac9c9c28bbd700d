// A kind of long work. The worker runs it for a route, and a command runs it in the foreground.
#pragma once

#include <jansson.h>

#include "core/base/pool.h"
#include "core/data/dataset.h"
#include "core/data/view.h"
#include "core/learn/watch.h"
#include "core/models/model.h"
#include "server/app.h"

// A field of a request that holds bulk input. Replies leave it out, and it goes when the job ends.
#define JOB_ATTACHMENT "_test"

typedef struct {
    App *app;
    bool scheduled;        // nobody asked for it
    const json_t *request; // has passed the kind's check
    json_t *result;        // the kind adds its fields here, and they appear in the job's record
    Pool *pool;
    Watch *watch;
    Counts counts; // of the data that job_freeze_data gave
} Job;

typedef struct {
    const char *name;
    // Refuses a wrong request before it is queued.
    bool (*check)(const json_t *request, Error *error);
    bool (*run)(Job *job, Error *error);
} JobKind;

extern const JobKind TRAIN_JOB, EVALUATE_JOB;

// The data as of now. Fails when it would not fit in memory.
Dataset *job_freeze_data(Job *job, Error *error);

// Fails, naming both sizes, unless the machine or container has this much memory to spare.
bool job_require_memory(size_t bytes, Error *error);

// Runs the job with a pool of the usable cores, and returns its memory to the system afterwards.
bool job_run(const JobKind *kind, Job *job, Error *error);

// Checks and runs a job on the calling thread, with a progress bar. Returns its result.
json_t *job_run_in_foreground(App *app, const JobKind *kind, const json_t *request, Error *error);
