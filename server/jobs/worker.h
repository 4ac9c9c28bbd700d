// The one low-priority thread that runs jobs. The queue is a table, so it survives a restart.
#pragma once

#include "server/jobs/job.h"
#include "server/jobs/schedule.h"

// Needs app->store and app->versions. A replica has no worker.
Worker *worker_start(App *app, Schedule schedule, Error *error);

// Stops the running job, which runs again at the next start.
void worker_stop(Worker *worker);

// These wait for the disk, so call them from a slow route. Each returns the job's record. A request
// equal to a queued one gets that job back, and a scheduled job gives way.
json_t *worker_submit(Worker *worker, const JobKind *kind, const json_t *request, Error *error);
json_t *worker_cancel(Worker *worker, json_int_t id, Error *error);

// These read memory only. The list is newest first, without learning curves.
json_t *worker_job(Worker *worker, json_int_t id, Error *error);
json_t *worker_jobs(Worker *worker);

// An import brackets itself with these, so that no scheduled job trains on half a delivery.
void worker_import_began(Worker *worker);
void worker_import_ended(Worker *worker);

// Appends Prometheus text.
void worker_write_metrics(Worker *worker, GString *text);
