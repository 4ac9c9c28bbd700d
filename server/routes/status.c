// How the server is doing. All of it runs on the connection's thread, so no queue can delay it.
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "server/http/request.h"
#include "server/jobs/versions.h"
#include "server/jobs/worker.h"
#include "storage/store.h"

static bool health(Request *request, Error *error G_GNUC_UNUSED) {
    return reply_json(request, 200, json_pack("{s:s}", "status", "alive"));
}

static double lag_seconds(const App *app) {
    return (double)store_lag(app->store) / SECOND;
}

static bool check_ready(const App *app, Error *error) {
    if (!app->loaded)
        return error_set(error, ERROR_BUSY, "the server is still loading its data");
    int64_t limit = app->settings->max_lag_seconds;
    return limit == 0 || lag_seconds(app) <= (double)limit ||
           error_set(error, ERROR_BUSY,
                     "this replica is stale: the primary's last heartbeat is %.0f seconds old, and "
                     "--max-lag-seconds is %d. Check Litestream, and that the primary runs with "
                     "--litestream",
                     lag_seconds(app), (int)limit);
}

static bool ready(Request *request, Error *error) {
    return check_ready(request->app, error) &&
           reply_json(request, 200, json_pack("{s:s}", "status", "ready"));
}

static double graph_coverage(const Counts *counts) {
    return counts->items ? (double)counts->items_in_graph / (double)counts->items : 0;
}

static bool stats(Request *request, Error *error G_GNUC_UNUSED) {
    const App *app = request->app;
    const Counts *counts = view_counts(request_view(request));
    JsonWriter out = {.arena = request->arena};
    put_open(&out, NULL, '{');
    put_integer(&out, "users", (int64_t)counts->users);
    put_integer(&out, "items", (int64_t)counts->items);
    put_integer(&out, "events", (int64_t)counts->events);
    put_integer(&out, "triples", (int64_t)counts->triples);
    put_integer(&out, "impressions", (int64_t)counts->impressions);
    put_integer(&out, "items_without_record", (int64_t)counts->items_without_record);
    put_integer(&out, "items_in_graph", (int64_t)counts->items_in_graph);
    put_double(&out, "graph_coverage", graph_coverage(counts));
    put_boolean(&out, "has_catalogue", counts->has_catalogue);
    put_open(&out, "server", '{');
    put_text(&out, "version", KGREC_VERSION);
    put_time(&out, "started", app->started);
    put_boolean(&out, "replica", app->settings->replica);
    put_double(&out, "lag_seconds", lag_seconds(app));
    put_close(&out, '}');
    put_close(&out, '}');
    return reply_written(request, 200, &out);
}

static void write_counter(GString *out, const char *name, const char *help, double value) {
    metric_describe(out, name, "counter", help);
    metric_sample(out, name, value, NULL);
}

static double resident_bytes(void) {
    g_autofree char *text = NULL; // in pages: the whole size, then the resident size
    if (!g_file_get_contents("/proc/self/statm", &text, NULL, NULL))
        return NAN;
    return g_ascii_strtod(text + strcspn(text, " "), NULL) * getpagesize();
}

static void write_process(const App *app, GString *out) {
    struct timespec cpu;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
    write_counter(out, "process_cpu_seconds_total", "User and system time.",
                  (double)cpu.tv_sec + (double)cpu.tv_nsec / 1e9);
    metric_gauge(out, "process_resident_memory_bytes", "Memory in use.", resident_bytes());
    metric_gauge(out, "process_start_time_seconds", "When the server started, in Unix time.",
                 (double)app->started / SECOND);
    metric_describe(out, "kgrec_build_info", "gauge", "The version of the program.");
    metric_sample(out, "kgrec_build_info", 1, "version", KGREC_VERSION, NULL);
    Error unused;
    metric_gauge(out, "kgrec_ready", "1 when /ready succeeds.", check_ready(app, &unused));
    metric_gauge(out, "kgrec_connections", "Open connections.", (double)app->connections);
    metric_gauge(out, "kgrec_max_connections", "The limit on connections.",
                 (double)app->settings->max_connections);
}

static void write_data(const App *app, const Counts *counts, GString *out) {
    metric_gauge(out, "kgrec_users", "Users with events.", (double)counts->users);
    metric_gauge(out, "kgrec_items", "Items that can be recommended.", (double)counts->items);
    metric_gauge(out, "kgrec_events", "Stored events.", (double)counts->events);
    metric_gauge(out, "kgrec_triples", "Facts, with those that attributes make.",
                 (double)counts->triples);
    metric_gauge(out, "kgrec_graph_coverage_ratio", "The share of items that have a fact.",
                 graph_coverage(counts));
    if (app->settings->replica) {
        metric_gauge(out, "kgrec_replica_lag_seconds", "The age of the primary's last heartbeat.",
                     lag_seconds(app));
        return;
    }
    StoreFigures figures = store_figures(app->store);
    metric_gauge(out, "kgrec_queued_writes", "Writes waiting for a commit.",
                 (double)figures.queued);
    write_counter(out, "kgrec_commits_total", "Commits.", (double)figures.commits);
    write_counter(out, "kgrec_failed_commits_total", "Commits that failed.",
                  (double)figures.failed_commits);
}

static bool metrics(Request *request, Error *error G_GNUC_UNUSED) {
    App *app = request->app;
    g_autoptr(GString) out = g_string_new(NULL);
    metrics_write(app->metrics, out);
    write_process(app, out);
    if (app->loaded) {
        write_data(app, view_counts(request_view(request)), out);
        versions_write_metrics(app->versions, out);
        if (app->worker)
            worker_write_metrics(app->worker, out);
    }
    return reply_bytes(request, "text/plain; version=0.0.4; charset=utf-8", out->str, out->len);
}

const Route STATUS_ROUTES[] = {
    {"GET", "/health", health, .role = ROLE_NOBODY},
    {"GET", "/ready", ready, .role = ROLE_NOBODY},
    {"GET", "/metrics", metrics, .role = ROLE_NOBODY},
    {"GET", "/admin/stats", stats, .role = ROLE_ADMIN},
    {0},
};
