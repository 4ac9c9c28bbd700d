#include "server/jobs/queue.h"

#include <pthread.h>

#include "server/jobs/job.h"
#include "server/jobs/record.h"
#include "server/log.h"
#include "server/metrics.h"
#include "storage/records.h"

enum { MAX_ATTEMPTS = 3, MAX_CURVE_POINTS = 2000, N_STATES = 5, FIRST_FINAL_STATE = 2 };
static const char *const STATES[N_STATES] = {"queued", "running", "done", "failed", "cancelled"};

struct Queue {
    Store *store;
    pthread_mutex_t saving; // held across a change of state and its saving; taken before `lock`
    GArray *unsaved;        // ids of the jobs whose latest change the disk refused

    pthread_mutex_t lock; // guards the rest, and is never held while waiting for the disk
    json_t *records;      // oldest first
    double ended[N_STATES], seconds[N_STATES]; // since the process started
};

static bool is_in(const json_t *record, const char *state) {
    return strcmp(record_text(record, "state"), state) == 0;
}

static json_t *find(const Queue *queue, json_int_t id) {
    for (size_t i = json_array_size(queue->records); i-- > 0;)
        if (record_integer(json_array_get(queue->records, i), "id") == id)
            return json_array_get(queue->records, i);
    return NULL;
}

// A deep copy without the attachment, and without the curve unless that is wanted.
static json_t *copy_to_show(json_t *record, bool with_curve) {
    json_auto_t *brief = json_copy(record);
    json_t *request = json_copy(json_object_get(record, "request"));
    json_object_del(request, JOB_ATTACHMENT);
    json_object_set_new(brief, "request", request);
    if (!with_curve)
        json_object_del(brief, "curve");
    return json_deep_copy(brief);
}

static json_t *copy_whole(Queue *queue, json_int_t id) {
    pthread_mutex_lock(&queue->lock);
    json_t *record = json_deep_copy(find(queue, id));
    pthread_mutex_unlock(&queue->lock);
    return record;
}

// Needs queue->lock.
static void set_state(Queue *queue, json_t *record, const char *state) {
    json_object_set_new(record, "state", json_string(state));
    json_object_del(record, "progress");
    json_int_t attempts = record_integer(record, "attempts");
    if (is_in(record, "running")) {
        record_set_now(record, "started");
        json_object_del(record, "curve");
        json_object_set_new(record, "attempts", json_integer(attempts + 1));
    }
    for (size_t final = FIRST_FINAL_STATE; final < N_STATES; final++) {
        if (!is_in(record, STATES[final]))
            continue;
        record_set_now(record, "finished");
        json_object_del(json_object_get(record, "request"), JOB_ATTACHMENT);
        queue->ended[final]++;
        Time started = record_time(record, "started");
        if (started != NO_TIME) {
            double seconds = (double)(g_get_real_time() - started) / SECOND;
            json_object_set_new(record, "seconds", figure_to_json(seconds));
            queue->seconds[final] += seconds;
        }
    }
    g_autofree char *message = g_strconcat("job ", state, NULL);
    log_event(is_in(record, "failed") ? "error" : "info", message, "{s:I, s:s, s:O*, s:O*, s:O*}",
              "job", record_integer(record, "id"), "kind", record_text(record, "kind"), "version",
              json_object_get(record, "version"), "held_back", json_object_get(record, "held_back"),
              "error", json_object_get(record, "error"));
}

Queue *queue_open(Store *store, Error *error) {
    json_t *records = jobs_load(store, error);
    if (!records)
        return NULL;
    Queue *queue = g_new0(Queue, 1);
    queue->store = store;
    queue->records = records;
    queue->unsaved = g_array_new(false, false, sizeof(json_int_t));
    pthread_mutex_init(&queue->saving, NULL);
    pthread_mutex_init(&queue->lock, NULL);
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        bool hopeless = record_integer(record, "attempts") >= MAX_ATTEMPTS;
        json_auto_t *verdict = json_pack("{s:o}", "error",
                                         json_sprintf("the server died %d times while running this "
                                                      "job, perhaps for lack of memory",
                                                      MAX_ATTEMPTS));
        queue_move(queue, record_integer(record, "id"), "running", hopeless ? "failed" : "queued",
                   hopeless ? verdict : NULL);
    }
    return queue;
}

void queue_free(Queue *queue) {
    json_decref(queue->records);
    g_array_unref(queue->unsaved);
    g_free(queue);
}

// Needs both locks. Returns the queued job that equals `wish`, or else gives `wish` the next id.
static json_t *find_equal(const Queue *queue, json_t *wish, size_t *queued) {
    json_int_t last = 0;
    for (size_t i = 0; i < json_array_size(queue->records); i++) {
        json_t *record = json_array_get(queue->records, i);
        last = record_integer(record, "id");
        if (!is_in(record, "queued"))
            continue;
        ++*queued;
        if (strcmp(record_text(record, "kind"), record_text(wish, "kind")) == 0 &&
            record_flag(record, "scheduled") == record_flag(wish, "scheduled") &&
            json_equal(json_object_get(record, "request"), json_object_get(wish, "request")))
            return copy_to_show(record, false);
    }
    json_object_set_new(wish, "id", json_integer(last + 1));
    return NULL;
}

// Needs queue->saving.
static json_t *add(Queue *queue, json_t *record, Error *error) {
    size_t queued = 0;
    pthread_mutex_lock(&queue->lock);
    json_t *equal = find_equal(queue, record, &queued);
    pthread_mutex_unlock(&queue->lock);
    if (equal)
        return equal;
    if (queued >= MAX_QUEUED_JOBS) {
        error_set(error, ERROR_BUSY, "%d jobs are queued already; wait for one, or cancel one",
                  MAX_QUEUED_JOBS);
        return NULL;
    }
    if (!job_save(queue->store, record, error))
        return NULL;
    pthread_mutex_lock(&queue->lock);
    json_array_append_new(queue->records, json_deep_copy(record));
    if (json_array_size(queue->records) > JOBS_KEPT &&
        json_object_get(json_array_get(queue->records, 0), "finished"))
        json_array_remove(queue->records, 0);
    pthread_mutex_unlock(&queue->lock);
    return copy_to_show(record, false);
}

json_t *queue_add(Queue *queue, const char *kind, const json_t *request, bool scheduled,
                  Error *error) {
    json_auto_t *record =
        json_pack("{s:i, s:s, s:s, s:b, s:o}", "id", 0, "state", "queued", "kind", kind,
                  "scheduled", scheduled, "request", json_deep_copy(request));
    record_set_now(record, "created");
    pthread_mutex_lock(&queue->saving);
    json_t *added = add(queue, record, error);
    pthread_mutex_unlock(&queue->saving);
    return added;
}

// The change reaches the disk before anyone sees it, so that a job once seen done stays done.
bool queue_move(Queue *queue, json_int_t id, const char *from, const char *to, json_t *fields) {
    pthread_mutex_lock(&queue->saving);
    pthread_mutex_lock(&queue->lock);
    json_t *record = find(queue, id);
    json_auto_t *moved = is_in(record, from) ? json_deep_copy(record) : NULL;
    if (moved) {
        json_object_update_new(moved, json_deep_copy(fields));
        set_state(queue, moved, to);
    }
    pthread_mutex_unlock(&queue->lock);

    Error error;
    if (moved && !job_save(queue->store, moved, &error)) {
        log_warning("a job's state is not saved yet", "{s:I, s:s}", "job", id, "error",
                    error.message);
        g_array_append_val(queue->unsaved, id);
    }
    if (moved) {
        pthread_mutex_lock(&queue->lock);
        json_object_clear(record);
        json_object_update_new(record, json_deep_copy(moved));
        pthread_mutex_unlock(&queue->lock);
    }
    pthread_mutex_unlock(&queue->saving);
    return moved != NULL;
}

static void save_unsaved(Queue *queue) {
    pthread_mutex_lock(&queue->saving);
    while (queue->unsaved->len) {
        Error error;
        json_auto_t *record = copy_whole(queue, g_array_index(queue->unsaved, json_int_t, 0));
        if (record && !job_save(queue->store, record, &error))
            break;
        g_array_remove_index_fast(queue->unsaved, 0);
    }
    pthread_mutex_unlock(&queue->saving);
}

json_t *queue_take(Queue *queue) {
    save_unsaved(queue);
    json_int_t id = 0;
    pthread_mutex_lock(&queue->lock);
    for (size_t i = 0; !id && i < json_array_size(queue->records); i++)
        if (is_in(json_array_get(queue->records, i), "queued"))
            id = record_integer(json_array_get(queue->records, i), "id");
    pthread_mutex_unlock(&queue->lock);
    return id && queue_move(queue, id, "queued", "running", NULL) ? copy_whole(queue, id) : NULL;
}

void queue_report(Queue *queue, json_int_t id, const Progress *progress) {
    pthread_mutex_lock(&queue->lock);
    json_t *record = find(queue, id);
    json_object_set_new(record, "progress",
                        json_pack("{s:s, s:o}", "stage", progress->stage, "fraction",
                                  figure_to_json(CLAMP(progress->fraction, 0, 1))));
    if (progress->epoch && !json_object_get(record, "curve"))
        json_object_set_new(record, "curve", json_array());
    json_t *curve = json_object_get(record, "curve");
    if (progress->epoch && json_array_size(curve) < MAX_CURVE_POINTS)
        json_array_append_new(curve, json_pack("{s:s, s:i, s:o, s:o, s:o}", "stage",
                                               progress->stage, "epoch", progress->epoch, "loss",
                                               figure_to_json(progress->loss), "validation",
                                               figure_to_json(progress->validation), "seconds",
                                               figure_to_json(progress->seconds)));
    pthread_mutex_unlock(&queue->lock);
}

json_t *queue_find(Queue *queue, json_int_t id, Error *error) {
    pthread_mutex_lock(&queue->lock);
    json_t *record = copy_to_show(find(queue, id), true);
    pthread_mutex_unlock(&queue->lock);
    if (!record)
        error_set(error, ERROR_NOT_FOUND, "there is no job %lld; the latest %d are kept", id,
                  JOBS_KEPT);
    return record;
}

json_t *queue_list(Queue *queue) {
    json_t *list = json_array();
    pthread_mutex_lock(&queue->lock);
    for (size_t i = json_array_size(queue->records); i-- > 0;)
        json_array_append_new(list, copy_to_show(json_array_get(queue->records, i), false));
    pthread_mutex_unlock(&queue->lock);
    return list;
}

void queue_write_metrics(Queue *queue, GString *text) {
    pthread_mutex_lock(&queue->lock);
    metric_describe(text, "kgrec_jobs", "gauge", "Jobs on record, by state.");
    for (size_t state = 0; state < N_STATES; state++) {
        double count = 0;
        for (size_t i = 0; i < json_array_size(queue->records); i++)
            count += is_in(json_array_get(queue->records, i), STATES[state]);
        metric_sample(text, "kgrec_jobs", count, "state", STATES[state], NULL);
    }
    metric_describe(text, "kgrec_job_duration_seconds", "summary",
                    "How long jobs ran, by how they ended.");
    for (size_t state = FIRST_FINAL_STATE; state < N_STATES; state++) {
        metric_sample(text, "kgrec_job_duration_seconds_sum", queue->seconds[state], "state",
                      STATES[state], NULL);
        metric_sample(text, "kgrec_job_duration_seconds_count", queue->ended[state], "state",
                      STATES[state], NULL);
    }
    pthread_mutex_unlock(&queue->lock);
}
