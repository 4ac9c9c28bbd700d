// The kinds of model, the stored versions, and which of them answer.
#include "server/http/request.h"
#include "server/jobs/versions.h"
#include "storage/models/options_json.h"

static json_t *describe_option(const Option *option) {
    static const char *const KINDS[] = {[OPTION_INTEGER] = "integer",
                                        [OPTION_REAL] = "real",
                                        [OPTION_FLAG] = "flag",
                                        [OPTION_CHOICE] = "choice"};
    json_t *description =
        json_pack("{s:s, s:s, s:o, s:s}", "name", option->name, "kind", KINDS[option->kind],
                  "default", option_value_to_json(option, option->fallback), "help", option->help);
    if (option->kind == OPTION_CHOICE) {
        json_t *choices = json_array();
        for (Names choice = option->choices; *choice; choice++)
            json_array_append_new(choices, json_string(*choice));
        json_object_set_new(description, "choices", choices);
    } else if (option->kind != OPTION_FLAG) {
        json_object_set_new(description, "min", option_value_to_json(option, option->lowest));
        json_object_set_new(description, "max", option_value_to_json(option, option->highest));
    }
    return description;
}

static json_t *describe_model(const Model *model) {
    Options options = model_options(model);
    json_t *list = json_array();
    for (size_t i = 0; i < options.count; i++)
        json_array_append_new(list, describe_option(options.rows[i]));
    return json_pack("{s:s, s:s, s:o}", "name", model->name, "summary", model->summary, "options",
                     list);
}

static bool list_models(Request *request, Error *error G_GNUC_UNUSED) {
    json_t *models = json_array();
    for (const Model *const *model = MODELS; *model; model++)
        json_array_append_new(models, describe_model(*model));
    json_t *reply = versions_describe(request->app->versions);
    json_object_set_new(reply, "models", models);
    return reply_json(request, 200, reply);
}

static bool activate(Request *request, Error *error) {
    int64_t number;
    if (!request_number(request, &number, error))
        return false;
    json_t *version = versions_activate(request->app->versions, number, error);
    return version && reply_json(request, 200, version);
}

static bool start_split(Request *request, Error *error) {
    Fields fields;
    int64_t version = 0;
    double share = 0.5;
    if (!request_fields(request, NAMES("version", "share"), &fields, error) ||
        !field_require(&fields, "version", error) ||
        !field_integer(&fields, "version", 1, UINT32_MAX, &version, error) ||
        !field_number(&fields, "share", &share, error))
        return false;
    if (share <= 0 || share >= 1)
        return error_set(error, ERROR_INVALID, "\"share\" must be above 0 and below 1, not %g",
                         share);
    json_t *split = split_start(request->app->versions, version, share, error);
    return split && reply_json(request, 200, split);
}

static bool get_split(Request *request, Error *error) {
    json_t *split = split_describe(request->app->versions, error);
    return split && reply_json(request, 200, split);
}

static bool end_split(Request *request, Error *error) {
    json_t *split = split_end(request->app->versions, error);
    return split && reply_json(request, 200, split);
}

#define SLOW_ADMIN .role = ROLE_ADMIN, .lane = LANE_WORKER

const Route MODEL_ROUTES[] = {
    {"GET", "/admin/models", list_models, SLOW_ADMIN},
    {"POST", "/admin/models/{version}/activate", activate, SLOW_ADMIN, .writes = true},
    {"PUT", "/admin/split", start_split, SLOW_ADMIN, .writes = true, .body = BODY_JSON},
    {"GET", "/admin/split", get_split, SLOW_ADMIN},
    {"DELETE", "/admin/split", end_split, SLOW_ADMIN, .writes = true},
    {0},
};
