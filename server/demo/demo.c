// `kgrec demo`: the server on a temporary database of films and simulated viewers.
#include <glib/gstdio.h>
#include <stdio.h>

#include "server/commands/serve.h"
#include "server/demo/viewers.h"
#include "server/jobs/record.h"
#include "server/jobs/worker.h"
#include "storage/embedded.h"
#include "storage/import/import.h"

enum { POLL_MICROSECONDS = 20000 };

// Two versions give the console something to compare. The last one is active.
static const char *const TRAININGS[] = {
    "{\"model\": \"lightkgcn\", \"options\": {\"epochs\": 12, \"learning_rate\": 0.03}}",
    "{\"model\": \"auto\"}",
};

static const struct {
    const char *purpose, *path, *json;
} EXAMPLES[] = {
    {"Recommendations for a viewer, with reasons", "/recommend",
     "{\"user\": \"sci-fi-fan\", \"k\": 3, \"explain\": true, \"fields\": [\"title\"]}"},
    {"For a visitor who has just seen two films, from this century only", "/recommend",
     "{\"history\": [\"toy-story\", \"up\"], \"filter\": {\"year\": {\"gt\": 2000}}, \"k\": 5}"},
    {"Films like another", "/similar", "{\"item\": \"goodfellas\", \"k\": 5}"},
    {"Record an event; the next reply reflects it", "/events",
     "{\"user\": \"sci-fi-fan\", \"item\": \"aliens\", \"type\": \"watch\"}"},
};

static bool import_data(Store *store, Error *error) {
    const EmbeddedFile *films = embedded_file("server/demo/films.csv");
    if (!import_bytes(store, IMPORT_ITEMS, films->bytes, (size_t)(films->end - films->bytes),
                      error))
        return false;
    g_autoptr(Hold) hold = live_hold(store_live(store));
    g_autoptr(GString) events = simulate_viewers(hold_view(hold), g_get_real_time());
    return import_bytes(store, IMPORT_EVENTS, events->str, events->len, error);
}

// Through the worker, so that the console can show the job and its learning curves.
static bool run_job(Worker *worker, const char *training, Error *error) {
    json_auto_t *request = json_loads(training, 0, NULL);
    json_auto_t *queued = worker_submit(worker, &TRAIN_JOB, request, error);
    if (!queued)
        return false;
    for (;; g_usleep(POLL_MICROSECONDS)) {
        json_auto_t *job = worker_job(worker, record_integer(queued, "id"), error);
        if (!job)
            return false;
        if (json_object_get(job, "finished"))
            return record_flag(job, "activated") ||
                   error_set(error, ERROR_FAILED, "training failed: %s", record_text(job, "error"));
    }
}

static bool prepare(App *app, G_GNUC_UNUSED void *context, Error *error) {
    if (!import_data(app->store, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(TRAININGS); i++)
        if (!run_job(app->worker, TRAININGS[i], error))
            return false;
    return true;
}

static void announce(App *app, G_GNUC_UNUSED void *context) {
    g_autoptr(Hold) hold = live_hold(store_live(app->store));
    const Counts *counts = view_counts(hold_view(hold));
    printf("\nkgrec is serving %" G_GUINT64_FORMAT " films and %" G_GUINT64_FORMAT
           " simulated viewers. Paste these into another terminal.\n",
           counts->items, counts->users);

    g_autofree char *header =
        g_strconcat("Authorization: Bearer ", keys_of(app->keys, ROLE_API)[0], NULL);
    g_autofree char *quoted = g_shell_quote(header);
    for (size_t i = 0; i < G_N_ELEMENTS(EXAMPLES); i++)
        printf("\n%s:\ncurl %s%s -H %s -d '%s'\n", EXAMPLES[i].purpose, app->url, EXAMPLES[i].path,
               quoted, EXAMPLES[i].json);

    g_autofree char *key = g_uri_escape_string(keys_of(app->keys, ROLE_ADMIN)[0], NULL, false);
    printf("\nOr open the console, signed in:\n%s/#key=%s\n\n"
           "Ctrl-C stops the demo and deletes its database.\n",
           app->url, key);
    fflush(stdout);
}

static void remove_folder(const char *folder) {
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_remove(path);
    }
    g_rmdir(folder);
}

static bool run_demo(Invocation *invocation, Error *error) {
    for (char **word = invocation->arguments; *word; word++)
        if (g_str_has_prefix(*word, "--db"))
            return error_set(error, ERROR_INVALID,
                             "the demo makes a temporary database of its own, so that simulated "
                             "data never gets into yours; use `kgrec serve --db`");
    g_auto(Settings) settings = {0};
    if (!settings_parse(&settings, invocation, error))
        return false;
    if (settings.replica)
        return error_set(error, ERROR_INVALID, "the demo cannot be a replica; drop --replica");

    g_autoptr(GError) failure = NULL;
    g_autofree char *folder = g_dir_make_tmp("kgrec-demo-XXXXXX", &failure);
    if (!folder)
        return error_set(error, ERROR_FAILED, "no temporary folder: %s", failure->message);
    g_free(settings.db);
    settings.db = g_build_filename(folder, "demo.db", NULL);
    bool served = serve(&settings, (ServeHooks){.prepare = prepare, .announce = announce}, error);
    remove_folder(folder);
    return served;
}

const Command DEMO_COMMAND = {
    .name = "demo",
    .summary = "Serve well-known films and simulated viewers from a temporary database.",
    .no_json = true,
    .run = run_demo,
};
