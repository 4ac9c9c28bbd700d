// The job that trains a model and publishes it. A failure at any step leaves the old one serving.
#include "core/learn/train.h"

#include "core/base/times.h"
#include "server/jobs/gate.h"
#include "server/jobs/job.h"
#include "server/jobs/record.h"
#include "server/jobs/versions.h"
#include "server/json/fields.h"
#include "storage/models/options_json.h"

static bool check(const json_t *request, Error *error) {
    g_auto(Arena) arena = {0};
    Fields fields;
    const char *name = NULL;
    json_t *given = NULL;
    Options options;
    return fields_open(&fields, (json_t *)request, NAMES("model", "options"), &arena, error) &&
           field_text(&fields, "model", &name, error) &&
           field_object(&fields, "options", &given, error) &&
           model_from_json(request, &options, error);
}

static json_t *validation_to_json(const Validation *validation) {
    return json_pack("{s:I, s:o, s:o, s:o, s:o, s:o, s:o}", "users", (json_int_t)validation->users,
                     "recall", estimate_to_json(validation->recall), "ndcg",
                     estimate_to_json(validation->ndcg), "auc", estimate_to_json(validation->auc),
                     "popular_recall", estimate_to_json(validation->popular_recall), "popular_ndcg",
                     estimate_to_json(validation->popular_ndcg), "lead",
                     estimate_to_json(validation->lead));
}

static json_t *data_to_json(const Dataset *data, const Counts *counts) {
    return json_pack("{s:I, s:I, s:I, s:I, s:I, s:I}", "users", (json_int_t)data->n_users, "items",
                     (json_int_t)data->n_items, "events", (json_int_t)counts->events, "likes",
                     (json_int_t)rows_total(&data->likes), "triples", (json_int_t)counts->triples,
                     "sequence", (json_int_t)counts->data_sequence);
}

// Fills `arrays`, and returns the new version's record.
static json_t *learn(Job *job, Arrays *arrays, Error *error) {
    int64_t started = g_get_monotonic_time();
    Options options;
    const Model *model = model_from_json(job->request, &options, error);
    g_autoptr(Dataset) data = model ? job_freeze_data(job, error) : NULL;
    Validation validation;
    if (!data || !job_require_memory(model->bytes_needed(data, &options), error) ||
        !train(model, data, &options, job->pool, job->watch, arrays, &validation, error))
        return NULL;

    Calibration calibration = trained_read_calibration(&(Shelf){.arrays = arrays, .error = error});
    json_t *record =
        json_pack("{s:s, s:o, s:o, s:o, s:s, s:o, s:s, s:b, s:o}", "model", model->name, "request",
                  json_deep_copy(job->request), "options", options_to_json(&options), "data",
                  data_to_json(data, &job->counts), "calibration",
                  calibration.on_impressions ? "impressions" : "sampled", "metrics",
                  validation_to_json(&validation), "notes", job->watch->notes, "ran_out_of_time",
                  job->watch->ran_out_of_time, "seconds", figure_to_json(seconds_since(started)));
    record_set_now(record, "created");
    return record;
}

static bool run(Job *job, Error *error) {
    g_auto(Arrays) arrays = {0};
    json_auto_t *record = learn(job, &arrays, error);
    if (!record)
        return false;
    json_auto_t *active = versions_active_record(job->app->versions);
    gate_judge(record, active);

    watch_report(job->watch, (Progress){.stage = "storing the model", .fraction = 0.99});
    bool activated = false;
    uint32_t version = versions_publish(job->app->versions, &arrays, record, job->scheduled,
                                        job->watch, &activated, error);
    if (!version)
        return false;
    json_object_update_new(job->result,
                           json_pack("{s:i, s:b}", "version", version, "activated", activated));
    for (Names name =
             NAMES("model", "held_back", "warnings", "notes", "ran_out_of_time", "metrics");
         *name; name++)
        if (json_object_get(record, *name))
            json_object_set(job->result, *name, json_object_get(record, *name));
    return true;
}

const JobKind TRAIN_JOB = {"train", check, run};
