// Starts the job that compares models.
#include "server/jobs/evaluate.h"

#include "server/http/request.h"
#include "server/jobs/worker.h"

static bool add_test_event(Request *request, json_t *event, json_t *wish, Error *error) {
    Fields fields;
    const char *user = NULL, *item = NULL;
    if (!fields_open(&fields, event, NAMES("user", "item"), request->arena, error) ||
        !field_require(&fields, "user", error) || !field_id(&fields, "user", &user, error) ||
        !field_require(&fields, "item", error) || !field_id(&fields, "item", &item, error))
        return false;
    evaluation_add_test(wish, request_view(request), user, item);
    return true;
}

static bool start_evaluation(Request *request, Error *error) {
    Fields fields;
    if (!request_fields(request, EVALUATION_FIELDS, &fields, error))
        return false;
    json_t *test = field_value(&fields, "test");
    if (test && !json_array_size(test))
        return error_set(
            error, ERROR_INVALID,
            "'test' must be a list of one or more events, each with a user and an item");
    json_auto_t *wish = json_copy(request->json);
    json_object_del(wish, "test");
    for (size_t i = 0; i < json_array_size(test); i++)
        if (!add_test_event(request, json_array_get(test, i), wish, error))
            return error_prefix(error, "test[%zu]: ", i);
    json_t *job = worker_submit(request->app->worker, &EVALUATE_JOB, wish, error);
    return job && reply_json(request, 202, job);
}

const Route EVALUATE_ROUTES[] = {
    {"POST", "/admin/evaluate", start_evaluation, .role = ROLE_ADMIN, .body = BODY_OPTIONAL_JSON,
     .writes = true, .lane = LANE_WORKER},
    {0},
};
