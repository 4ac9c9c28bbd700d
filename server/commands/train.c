// kgrec train: the job of POST /admin/retrain, in the foreground.
#include <math.h>

#include "server/commands/command.h"
#include "server/jobs/job.h"
#include "server/jobs/record.h"
#include "server/jobs/versions.h"
#include "storage/models/options_json.h"
#include "storage/store.h"

static void describe_option(GString *help, const Option *option) {
    json_auto_t *fallback = option_value_to_json(option, option->fallback);
    g_autofree char *text = json_is_string(fallback)
                                ? g_strdup(json_string_value(fallback))
                                : json_dumps(fallback, JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
    g_autofree char *setting = g_strconcat(option->name, "=", text, NULL);
    g_autofree char *range = option_describe_range(option);
    g_string_append_printf(help, "    %-26s %s (%s)\n", setting, option->help, range);
}

static char *describe_models(void) {
    GString *help = g_string_new("Models, with their options and defaults:\n");
    for (const Model *const *model = MODELS; *model; model++) {
        g_string_append_printf(help, "\n  %s%s: %s\n", (*model)->name,
                               model == MODELS ? " (the default)" : "", (*model)->summary);
        Options options = model_options(*model);
        for (size_t i = 0; i < options.count; i++)
            describe_option(help, options.rows[i]);
    }
    return g_string_free(help, false);
}

static json_t *make_request(const char *model, char **settings, Error *error) {
    json_auto_t *options = json_object();
    for (char **setting = settings; setting && *setting; setting++) {
        const char *equals = strchr(*setting, '=');
        if (!equals) {
            error_set(error, ERROR_INVALID, "--set takes OPTION=VALUE, not \"%s\"", *setting);
            return NULL;
        }
        json_object_setn_new(options, *setting, equals - *setting,
                             command_word_as_json(equals + 1));
    }
    return json_pack("{s:s*, s:O*}", "model", model, "options", settings ? options : NULL);
}

static void print_result(const json_t *result) {
    printf("Trained %s as version %lld, %s.\n", record_text(result, "model"),
           record_integer(result, "version"),
           record_flag(result, "activated") ? "which is now active" : "which is held back");
    const json_t *metrics = json_object_get(result, "metrics");
    Estimate ndcg = estimate_from_json(json_object_get(metrics, "ndcg"));
    if (!isnan(ndcg.mean))
        printf("NDCG@20 on held-out events is %.3f (%.3f to %.3f). Popularity gets %.3f.\n",
               ndcg.mean, ndcg.low, ndcg.high,
               estimate_from_json(json_object_get(metrics, "popular_ndcg")).mean);
    if (*record_text(result, "notes"))
        printf("%s\n", record_text(result, "notes"));
    if (*record_text(result, "held_back"))
        printf("%s To use it anyway: POST /admin/models/%lld/activate\n",
               record_text(result, "held_back"), record_integer(result, "version"));
    const json_t *warnings = json_object_get(result, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        printf("Warning: %s\n", json_string_value(json_array_get(warnings, i)));
}

static bool run(Invocation *invocation, Error *error) {
    g_autofree char *model = NULL, *epilogue = describe_models();
    g_auto(GStrv) settings = NULL;
    const GOptionEntry flags[] = {
        {"model", 0, 0, G_OPTION_ARG_STRING, &model, "The model to train", "NAME"},
        {"set", 0, 0, G_OPTION_ARG_STRING_ARRAY, &settings, "Set an option; may be repeated",
         "OPTION=VALUE"},
        {0},
    };
    if (!command_parse(invocation, flags, epilogue, error))
        return false;
    json_auto_t *request = make_request(model, settings, error);
    if (!request || !TRAIN_JOB.check(request, error))
        return false;
    if (!g_file_test(invocation->db, G_FILE_TEST_EXISTS))
        return error_set(error, ERROR_NOT_FOUND,
                         "there is no database at %s; run kgrec import first, or give --db",
                         invocation->db);

    g_autofree char *body = json_dumps(request, JSON_REAL_PRECISION(15));
    g_autoptr(Store) store = command_open_to_write(
        invocation, (Equivalent){"POST", "/admin/retrain", .json = body}, error);
    App app = {.store = store};
    g_autoptr(Versions) versions = app.versions = store ? versions_open(&app, 0, error) : NULL;
    json_auto_t *result = versions ? job_run_in_foreground(&app, &TRAIN_JOB, request, error) : NULL;
    if (!result)
        return false;
    if (invocation->json)
        command_print_json(result);
    else
        print_result(result);
    return true;
}

const Command TRAIN_COMMAND = {
    .name = "train",
    .summary = "Train a model on the stored data, and make it the active one.",
    .run = run,
};
