// The one low-priority thread that runs jobs. The queue is a table, so it survives a restart.
#pragma once

#include "server/jobs/job.h"

typedef struct Worker Worker;

enum { MAX_QUEUED_JOBS = 16 };

typedef struct {
    double every; // seconds between scheduled retrains; 0 turns them off
    double quiet; // seconds without an import or a job that one waits for; six times that at most
} Schedule;

// Needs app->store and app->versions. A replica has no worker.
Worker *worker_start(App *app, Schedule schedule, Error *error);

// Stops the running job, which runs again at the next start.
void worker_stop(Worker *worker);

// These wait for the disk, so call them from a slow route. Each returns a new reference to the
// job's record. A request equal to a queued one gets that job back.
json_t *worker_submit(Worker *worker, const JobKind *kind, const json_t *request, Error *error);
json_t *worker_cancel(Worker *worker, json_int_t id, Error *error);

// These read memory only. The list is newest first, without learning curves.
json_t *worker_job(Worker *worker, json_int_t id, Error *error);
json_t *worker_jobs(Worker *worker);

// Waits until the job has ended, and returns its record.
json_t *worker_wait(Worker *worker, json_int_t id, Error *error);

// An import brackets itself with these, so that no scheduled job trains on half a delivery.
void worker_import_began(Worker *worker);
void worker_import_ended(Worker *worker);

// Appends Prometheus text.
void worker_write_metrics(Worker *worker, GString *text);
