#include "server/jobs/worker.h"

#include <pthread.h>

#include "server/jobs/queue.h"
#include "server/jobs/record.h"
#include "server/log.h"
#include "server/priority.h"

static const JobKind *const KINDS[] = {&TRAIN_JOB, &EVALUATE_JOB, NULL};

typedef enum { UNINTERRUPTED, CANCELLED, GAVE_WAY, STOPPED } Interruption;

struct Worker {
    App *app;
    Queue *queue;
    Schedule schedule;
    pthread_t thread;

    // Guards the rest. It is held while a job is added or taken, so that the running job is always
    // known to whoever would interrupt it.
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool stopping;
    ScheduleState timing;
    struct {
        json_int_t id; // 0 between jobs
        bool scheduled;
        Watch *watch;
        Interruption interruption;
    } running;

    atomic_int imports; // in progress
    _Atomic Time last_import;
};

// Needs the lock.
static void interrupt(Worker *worker, Interruption interruption) {
    if (worker->running.id && worker->running.interruption == UNINTERRUPTED) {
        worker->running.interruption = interruption;
        worker->running.watch->cancelled = true;
    }
}

static void report(void *context, const Progress *progress) {
    Worker *worker = context;
    queue_report(worker->queue, worker->running.id, progress);
}

static bool run_kind(const char *name, Job *job, Error *error) {
    for (const JobKind *const *kind = KINDS; *kind; kind++)
        if (strcmp((*kind)->name, name) == 0)
            return (*kind)->check(job->request, error) && job_run(*kind, job, error);
    return error_set(error, ERROR_DAMAGED, "the job's record names no known kind of job");
}

// Needs the lock. Returns the state that a job which did not succeed goes to.
static const char *record_failure(Worker *worker, const json_t *record, json_t *result,
                                  const Error *error) {
    Interruption interruption = worker->running.interruption;
    json_object_clear(result);
    if (interruption == STOPPED) {
        json_object_set_new(result, "attempts",
                            json_integer(record_integer(record, "attempts") - 1));
        return "queued";
    }
    if (worker->running.scheduled && interruption != GAVE_WAY)
        worker->timing.failed = g_get_real_time();
    const char *message =
        interruption == GAVE_WAY ? "it gave way to a requested job" : error->message;
    json_object_set_new(result, "error", json_string(message));
    return interruption == UNINTERRUPTED ? "failed" : "cancelled";
}

// Needs the lock, and lets go of it while the job runs.
static void run(Worker *worker, const json_t *record) {
    Watch watch = {.report = report, .context = worker};
    json_auto_t *result = json_object();
    Job job = {.app = worker->app,
               .scheduled = record_flag(record, "scheduled"),
               .request = json_object_get(record, "request"),
               .result = result,
               .watch = &watch};
    worker->running.id = record_integer(record, "id");
    worker->running.scheduled = job.scheduled;
    worker->running.watch = &watch;
    worker->running.interruption = UNINTERRUPTED;

    pthread_mutex_unlock(&worker->lock);
    Error error = {0};
    worker->app->background++;
    bool done = run_kind(record_text(record, "kind"), &job, &error);
    worker->app->background--;
    pthread_mutex_lock(&worker->lock);

    const char *state = done ? "done" : record_failure(worker, record, result, &error);
    queue_move(worker->queue, worker->running.id, "running", state, result);
    worker->running.id = 0;
    worker->running.watch = NULL;
    worker->timing.busy = g_get_real_time();
}

// Needs the lock. True when it queued a job.
static bool follow_schedule(Worker *worker) {
    Time now = g_get_real_time();
    Time imported = worker->imports ? now : worker->last_import;
    worker->timing.busy = MAX(worker->timing.busy, imported);
    json_auto_t *request = schedule_poll(worker->schedule, &worker->timing, worker->app, now);
    if (!request)
        return false;
    Error error;
    json_auto_t *record = queue_add(worker->queue, TRAIN_JOB.name, request, true, &error);
    worker->timing.due_since = NO_TIME;
    if (!record) {
        worker->timing.busy = now;
        log_warning("a scheduled job could not be queued", "{s:s}", "error", error.message);
    }
    return record != NULL;
}

static void *work(void *argument) {
    Worker *worker = argument;
    lower_thread_priority(PRIORITY_BACKGROUND);
    pthread_mutex_lock(&worker->lock);
    while (!worker->stopping) {
        json_auto_t *record = queue_take(worker->queue);
        if (record) {
            run(worker, record);
        } else if (!follow_schedule(worker)) {
            struct timespec until;
            clock_gettime(CLOCK_REALTIME, &until);
            until.tv_sec++;
            pthread_cond_timedwait(&worker->changed, &worker->lock, &until);
        }
    }
    pthread_mutex_unlock(&worker->lock);
    return NULL;
}

// So that a scheduled job that kills the process is not scheduled again at every start.
static Time last_scheduled_failure(Queue *queue) {
    json_auto_t *records = queue_list(queue);
    const json_t *newest = json_array_get(records, 0);
    bool failed =
        record_flag(newest, "scheduled") && strcmp(record_text(newest, "state"), "failed") == 0;
    return failed ? record_time(newest, "finished") : NO_TIME;
}

Worker *worker_start(App *app, Schedule schedule, Error *error) {
    Queue *queue = queue_open(app->store, error);
    if (!queue)
        return NULL;
    Worker *worker = g_new0(Worker, 1);
    worker->app = app;
    worker->queue = queue;
    worker->schedule = schedule;
    worker->timing = (ScheduleState){
        .busy = g_get_real_time(), .failed = last_scheduled_failure(queue), .due_since = NO_TIME};
    pthread_mutex_init(&worker->lock, NULL);
    pthread_cond_init(&worker->changed, NULL);
    int status = pthread_create(&worker->thread, NULL, work, worker);
    if (status == 0)
        return worker;
    error_set(error, ERROR_FAILED, "the job thread does not start: %s", g_strerror(status));
    queue_free(queue);
    g_free(worker);
    return NULL;
}

void worker_stop(Worker *worker) {
    if (!worker)
        return;
    pthread_mutex_lock(&worker->lock);
    worker->stopping = true;
    interrupt(worker, STOPPED);
    pthread_cond_signal(&worker->changed);
    pthread_mutex_unlock(&worker->lock);
    pthread_join(worker->thread, NULL);
    queue_free(worker->queue);
    g_free(worker);
}

json_t *worker_submit(Worker *worker, const JobKind *kind, const json_t *request, Error *error) {
    if (!kind->check(request, error))
        return NULL;
    pthread_mutex_lock(&worker->lock);
    json_t *record = queue_add(worker->queue, kind->name, request, false, error);
    if (record && worker->running.scheduled)
        interrupt(worker, GAVE_WAY);
    pthread_cond_signal(&worker->changed);
    pthread_mutex_unlock(&worker->lock);
    return record;
}

json_t *worker_cancel(Worker *worker, json_int_t id, Error *error) {
    pthread_mutex_lock(&worker->lock);
    bool running = worker->running.id == id;
    if (running)
        interrupt(worker, CANCELLED);
    else
        queue_move(worker->queue, id, "queued", "cancelled", NULL);
    json_auto_t *record = queue_find(worker->queue, id, error);
    pthread_mutex_unlock(&worker->lock);

    const char *state = record_text(record, "state");
    if (record && !running && strcmp(state, "cancelled") != 0) {
        error_set(error, ERROR_CONFLICT, "job %lld has already ended as %s", id, state);
        return NULL;
    }
    return json_incref(record);
}

json_t *worker_job(Worker *worker, json_int_t id, Error *error) {
    return queue_find(worker->queue, id, error);
}

json_t *worker_jobs(Worker *worker) {
    return queue_list(worker->queue);
}

void worker_import_began(Worker *worker) {
    worker->imports++;
}

void worker_import_ended(Worker *worker) {
    worker->last_import = g_get_real_time();
    worker->imports--;
}

void worker_write_metrics(Worker *worker, GString *text) {
    queue_write_metrics(worker->queue, text);
}
