// kgrec evaluate: the job of POST /admin/evaluate, in the foreground. It only reads the database,
// so it also runs beside a server.
#include "server/jobs/evaluate.h"

#include <math.h>

#include "core/learn/evaluate.h"
#include "server/commands/command.h"
#include "server/jobs/job.h"
#include "server/jobs/record.h"
#include "storage/import/events.h"
#include "storage/store.h"

static const char EPILOGUE[] =
    "Protocols:\n"
    "  time       The latest fifth of each user's events. The default when events have times.\n"
    "  random     A random fifth of each user's events. The default otherwise.\n"
    "  last       Each user's last event.\n"
    "  clicks     Of all events, 60% to learn from, 20% unused and 20% to test.\n"
    "  new-items  All the events of a fifth of the items, which are ranked among themselves.\n"
    "  new-users  A fifth of the users, who then come with five events.\n"
    "\n"
    "kgrec train --help lists the models and their options.\n";

// ---- The request

static void set_word(json_t *object, const char *name, const char *word) {
    if (word)
        json_object_set_new(object, name, command_word_as_json(word));
}

static bool add_settings(json_t *request, char **settings, Error *error) {
    json_t *options = json_object();
    json_object_set_new(request, "options", options);
    for (char **setting = settings; setting && *setting; setting++) {
        g_auto(GStrv) sides = g_strsplit(*setting, "=", 2);
        g_auto(GStrv) names = g_strsplit(sides[0] ? sides[0] : "", ".", 2);
        if (g_strv_length(sides) != 2 || g_strv_length(names) != 2)
            return error_set(error, ERROR_INVALID, "--set takes MODEL.OPTION=VALUE, not \"%s\"",
                             *setting);
        if (!json_object_get(options, names[0]))
            json_object_set_new(options, names[0], json_object());
        set_word(json_object_get(options, names[0]), names[1], sides[1]);
    }
    return true;
}

typedef struct {
    json_t *request;
    const View *view;
    size_t count;
} TestFile;

// Impressions, dislikes and low ratings are no right answers.
static bool take_test_event(void *context, const EventInput *event, Error *error G_GNUC_UNUSED) {
    TestFile *file = context;
    EventType type = view_event_type(file->view, event->type);
    if (event_meaning(&type, event->value, event->verdict, type.scale) == MEANS_INTEREST) {
        evaluation_add_test(file->request, file->view, event->user, event->item);
        file->count++;
    }
    return true;
}

static bool add_test_file(json_t *request, Store *store, const char *path, Error *error) {
    g_autoptr(Hold) hold = live_hold(store_live(store));
    TestFile file = {request, hold_view(hold), 0};
    return events_read_file(path, take_test_event, &file, error) &&
           (file.count ||
            error_set(error, ERROR_INVALID, "%s holds no event that shows interest", path));
}

// ---- The table: a column for each model

enum { LABEL_WIDTH = 30, COLUMN_WIDTH = 17 };

static void print_cell(const json_t *value, int decimals) {
    Estimate estimate = estimate_from_json(value);
    char text[64] = "-";
    if (json_is_number(value))
        g_snprintf(text, sizeof text, "%.*f", decimals, json_number_value(value));
    else if (!isnan(estimate.mean) && isfinite(estimate.high - estimate.low))
        g_snprintf(text, sizeof text, "%.3f +-%.3f", estimate.mean,
                   fmax(estimate.high - estimate.mean, estimate.mean - estimate.low));
    else if (!isnan(estimate.mean))
        g_snprintf(text, sizeof text, "%.3f", estimate.mean);
    printf("%*s", COLUMN_WIDTH, text);
}

// `slice` names the part of each model's figures that holds `field`, and may be NULL.
static void print_row(const json_t *models, const char *label, const char *slice,
                      const char *field) {
    printf("%-*s", LABEL_WIDTH, label);
    for (size_t i = 0; i < json_array_size(models); i++) {
        const json_t *model = json_array_get(models, i);
        print_cell(json_object_get(slice ? json_object_get(model, slice) : model, field),
                   strcmp(field, "seconds") == 0 ? 1 : 3);
    }
    putchar('\n');
}

static void print_slice(const json_t *models, const char *slice, const char *title) {
    json_int_t users = record_integer(json_object_get(json_array_get(models, 0), slice), "users");
    if (!users)
        return;
    printf("%s (%lld users)\n", title, users);
    print_row(models, "  Recall", slice, "recall");
    print_row(models, "  NDCG", slice, "ndcg");
}

static void print_result(const json_t *result) {
    static const char *const ROWS[][2] = {
        {"Recall", "recall"},
        {"Precision", "precision"},
        {"Hit rate", "hit_rate"},
        {"NDCG", "ndcg"},
        {"  behind the best by", "behind_best"},
        {"  gained from the graph", "graph_gain"},
        {"AUC", "auc"},
        {"F1", "f1"},
        {"Calibration error", "calibration_error"},
        {"Catalogue coverage", "coverage"},
        {"Training, in seconds", "seconds"},
    };
    const json_t *models = json_object_get(result, "models");
    printf("Protocol %s: %lld likes to learn from and %lld to test. Lists of %lld for %lld users, "
           "with 95%% intervals.\n",
           record_text(result, "protocol"), record_integer(result, "train_likes"),
           record_integer(result, "test_likes"), record_integer(result, "k"),
           record_integer(result, "users"));
    if (record_integer(result, "test_unknown"))
        printf("Left out: %lld test events whose user or item is not in the data.\n",
               record_integer(result, "test_unknown"));
    printf("\n%*s", LABEL_WIDTH, "");
    for (size_t i = 0; i < json_array_size(models); i++)
        printf("%*s", COLUMN_WIDTH, record_text(json_array_get(models, i), "name"));
    putchar('\n');
    for (size_t row = 0; row < G_N_ELEMENTS(ROWS); row++)
        print_row(models, ROWS[row][0], NULL, ROWS[row][1]);
    print_slice(models, "new_items", "New items, among themselves");
    g_autofree char *title = g_strdup_printf("Histories of up to %d likes", SHORT_HISTORY);
    print_slice(models, "short_histories", title);
    printf("\n%s\n", record_text(result, "verdict"));
}

static bool run(Invocation *invocation, Error *error) {
    g_auto(GStrv) models = NULL, settings = NULL;
    g_autofree char *protocol = NULL, *test = NULL, *k = NULL, *seed = NULL, *most_users = NULL;
    gboolean shuffled_graph = true;
    const GOptionEntry flags[] = {
        {"model", 0, 0, G_OPTION_ARG_STRING_ARRAY, &models,
         "A model to compare with ease and popular; may be repeated (default: auto)", "NAME"},
        {"set", 0, 0, G_OPTION_ARG_STRING_ARRAY, &settings,
         "Set an option of one model; may be repeated", "MODEL.OPTION=VALUE"},
        {"protocol", 0, 0, G_OPTION_ARG_STRING, &protocol, "Which events are held back", "NAME"},
        {"test", 0, 0, G_OPTION_ARG_FILENAME, &test, "Test on the events of this file instead",
         "FILE"},
        {"k", 0, 0, G_OPTION_ARG_STRING, &k, "The length of the lists (default: 20)", "N"},
        {"seed", 0, 0, G_OPTION_ARG_STRING, &seed, "The seed of the split (default: 1)", "N"},
        {"max-users", 0, 0, G_OPTION_ARG_STRING, &most_users,
         "Measure on a sample of this many users (default: 5000)", "N"},
        {"no-shuffled-graph", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &shuffled_graph,
         "Do not measure what the graph adds, which halves the time", NULL},
        {0},
    };
    if (!command_parse(invocation, flags, EPILOGUE, error))
        return false;
    json_t *names = json_array();
    for (char **name = models; name && *name; name++)
        json_array_append_new(names, json_string(*name));
    json_auto_t *request = json_pack("{s:o, s:s*, s:b}", "models", names, "protocol", protocol,
                                     "shuffled_graph", shuffled_graph);
    set_word(request, "k", k);
    set_word(request, "seed", seed);
    set_word(request, "max_users", most_users);
    if (!add_settings(request, settings, error) || !EVALUATE_JOB.check(request, error))
        return false;

    g_autoptr(Store) store = command_open_to_read(invocation, error);
    if (!store || (test && !add_test_file(request, store, test, error)))
        return false;
    json_auto_t *job = job_run_in_foreground(&(App){.store = store}, &EVALUATE_JOB, request, error);
    if (!job)
        return false;
    if (invocation->json)
        command_print_json(json_object_get(job, "result"));
    else
        print_result(json_object_get(job, "result"));
    return true;
}

const Command EVALUATE_COMMAND = {
    .name = "evaluate",
    .summary = "Compare models on the stored data, and change nothing.",
    .run = run,
};
