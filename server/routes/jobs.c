// Starting, watching and cancelling jobs. A replica has none, so it refuses all of these.
#include "server/http/request.h"
#include "server/jobs/worker.h"

static bool retrain(Request *request, Error *error) {
    json_t *job = worker_submit(request->app->worker, &TRAIN_JOB, request->json, error);
    return job && reply_json(request, 202, job);
}

static bool list_jobs(Request *request, Error *error G_GNUC_UNUSED) {
    return reply_json(request, 200, json_pack("{s:o}", "jobs", worker_jobs(request->app->worker)));
}

static bool get_job(Request *request, Error *error) {
    int64_t id;
    json_t *job =
        request_number(request, &id, error) ? worker_job(request->app->worker, id, error) : NULL;
    return job && reply_json(request, 200, job);
}

static bool cancel_job(Request *request, Error *error) {
    int64_t id;
    json_t *job =
        request_number(request, &id, error) ? worker_cancel(request->app->worker, id, error) : NULL;
    return job && reply_json(request, 200, job);
}

#define ON_THE_PRIMARY .role = ROLE_ADMIN, .writes = true, .lane = LANE_WORKER

const Route JOB_ROUTES[] = {
    {"POST", "/admin/retrain", retrain, ON_THE_PRIMARY, .body = BODY_OPTIONAL_JSON},
    {"GET", "/admin/jobs", list_jobs, ON_THE_PRIMARY},
    {"GET", "/admin/jobs/{id}", get_job, ON_THE_PRIMARY},
    {"DELETE", "/admin/jobs/{id}", cancel_job, ON_THE_PRIMARY},
    {0},
};
