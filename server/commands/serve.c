#include "server/commands/serve.h"

#include <malloc.h>
#include <signal.h>

#include "server/http/http.h"
#include "server/jobs/versions.h"
#include "server/jobs/worker.h"
#include "server/log.h"
#include "server/metrics.h"
#include "server/routes/routes.h"
#include "storage/import/board.h"
#include "storage/store.h"

static bool open_keys(App *app, Error *error) {
    const Settings *settings = app->settings;
    g_autofree char *beside = default_keys_file(settings->db);
    app->keys = keys_open(settings->keys_file ? settings->keys_file : beside, error);
    return app->keys != NULL;
}

static bool load(App *app, Error *error) {
    const Settings *settings = app->settings;
    StoreOptions options = {
        .path = settings->db,
        .mode = settings->replica ? STORE_REPLICA : STORE_PRIMARY,
        // A replica reads events as its primary does, unless it is told otherwise.
        .event_types = settings->replica && !*settings->event_types ? NULL : settings->event_types,
        .replicated = settings->litestream,
    };
    app->imports = import_board_new();
    app->store = store_open(&options, error);
    if (!app->store || !open_keys(app, error))
        return false;
    app->versions = versions_open(app, (size_t)settings->keep_versions, error);
    if (!app->versions || settings->replica)
        return app->versions != NULL;
    if (!store_announce(app->store, app->url, error))
        return false;
    app->worker = worker_start(
        app, (Schedule){(double)settings->retrain_every, (double)settings->retrain_quiet}, error);
    return app->worker != NULL;
}

static void unload(App *app) {
    g_clear_pointer(&app->worker, worker_stop);
    g_clear_pointer(&app->versions, versions_close);
    g_clear_pointer(&app->store, store_close);
    g_clear_pointer(&app->imports, import_board_free);
    g_clear_pointer(&app->keys, keys_free);
}

// Threads inherit the mask, so from here on the signals reach sigwait alone.
static sigset_t claim_signals(void) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); // a limit on file size then fails the write, as a full disk does
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    return signals;
}

static void await_stop(App *app, const sigset_t *signals) {
    int received;
    while (sigwait(signals, &received) == 0 && received == SIGHUP) {
        Error error;
        if (keys_reload(app->keys, &error))
            log_info("keys reloaded", NULL);
        else
            log_error("keys not reloaded", "{s:s}", "error", error.message);
    }
    log_info("stopping", NULL);
}

// Left alone, glibc lets each thread's heap keep up to 64 MiB that is free, out of malloc_trim's
// reach, and every job's new threads fill another. Fixing one threshold stops the other adapting,
// so that one is set to where it would have ended.
static void limit_idle_memory(void) {
    mallopt(M_TRIM_THRESHOLD, 1 << 20);
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
}

bool serve(const Settings *settings, ServeHooks hooks, Error *error) {
    limit_idle_memory();
    log_capture_glib();
    sigset_t signals = claim_signals();
    g_autofree const Route **routes = routes_list();
    App app = {.settings = settings, .started = g_get_real_time(), .metrics = metrics_new(routes)};
    Http *http = http_start(&app, routes, error);
    if (http) // /health answers from here on, but the database may yet be refused
        log_info("starting", "{s:s, s:s, s:I}", "url", app.url, "version", KGREC_VERSION, "threads",
                 (json_int_t)settings->threads);

    bool started =
        http && load(&app, error) && (!hooks.prepare || hooks.prepare(&app, hooks.context, error));
    if (started) {
        app.loaded = true;
        log_info("ready", "{s:s, s:f}", "url", app.url, "seconds",
                 (double)(g_get_real_time() - app.started) / SECOND);
        if (hooks.announce)
            hooks.announce(&app, hooks.context);
        await_stop(&app, &signals);
    }
    g_clear_pointer(&http, http_stop);
    unload(&app);
    metrics_free(app.metrics);
    g_free(app.url);
    if (started)
        log_info("stopped", NULL);
    return started;
}

static bool run(Invocation *invocation, Error *error) {
    g_auto(Settings) settings = {0};
    return settings_parse(&settings, invocation, error) && serve(&settings, (ServeHooks){0}, error);
}

const Command SERVE_COMMAND = {
    .name = "serve",
    .summary = "Run the server.",
    .no_json = true,
    .run = run,
};
