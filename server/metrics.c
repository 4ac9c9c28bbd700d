#include "server/metrics.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

// Every status that a reply can have. Any other would count as the last.
static const unsigned STATUSES[] = {200, 202, 204, 400, 401, 403, 404, 405,
                                    409, 413, 429, 431, 503, 507, 500};
static const int64_t BUCKET_MICROSECONDS[] = {50,     100,     250,      500,      1000,
                                              2500,   5000,    10000,    25000,    100000,
                                              250000, 1000000, 10000000, INT64_MAX};
static const char *const SOURCES[] = {"model", "history", "popular"};
enum {
    N_STATUSES = G_N_ELEMENTS(STATUSES),
    N_BUCKETS = G_N_ELEMENTS(BUCKET_MICROSECONDS),
    N_SOURCES = G_N_ELEMENTS(SOURCES),
};

typedef _Atomic uint64_t Counter;

typedef struct {
    Counter buckets[N_BUCKETS]; // not cumulative
    Counter microseconds;
} Histogram;

struct Counters {
    Counters *next;
    Counter sources[N_SOURCES];
    Histogram requests[][N_STATUSES]; // by route
};

struct Metrics {
    const Route *const *routes;
    size_t n_routes;
    pthread_mutex_t lock; // guards the list, not what it counts
    Counters *threads;
};

Metrics *metrics_new(const Route *const *routes) {
    Metrics *metrics = g_new0(Metrics, 1);
    metrics->routes = routes;
    while (routes[metrics->n_routes])
        metrics->n_routes++;
    pthread_mutex_init(&metrics->lock, NULL);
    return metrics;
}

void metrics_free(Metrics *metrics) {
    for (Counters *counters = metrics->threads, *next; counters; counters = next) {
        next = counters->next;
        g_free(counters);
    }
    pthread_mutex_destroy(&metrics->lock);
    g_free(metrics);
}

Counters *metrics_add_thread(Metrics *metrics) {
    Counters *counters =
        g_malloc0(sizeof *counters + (metrics->n_routes + 1) * sizeof *counters->requests);
    pthread_mutex_lock(&metrics->lock);
    counters->next = metrics->threads;
    metrics->threads = counters;
    pthread_mutex_unlock(&metrics->lock);
    return counters;
}

static uint64_t read_counter(const Counter *counter) {
    return atomic_load_explicit(counter, memory_order_relaxed);
}

// With one writer, a plain load and store will do.
static void add(Counter *counter, uint64_t amount) {
    atomic_store_explicit(counter, read_counter(counter) + amount, memory_order_relaxed);
}

void count_request(Counters *counters, size_t route, unsigned status, int64_t microseconds) {
    size_t column = 0, bucket = 0;
    while (column < N_STATUSES - 1 && STATUSES[column] != status)
        column++;
    while (microseconds > BUCKET_MICROSECONDS[bucket])
        bucket++;
    Histogram *histogram = &counters->requests[route][column];
    add(&histogram->buckets[bucket], 1);
    add(&histogram->microseconds, (uint64_t)microseconds);
}

void count_reply_source(Counters *counters, const char *source) {
    for (size_t i = 0; i < N_SOURCES; i++)
        if (strcmp(source, SOURCES[i]) == 0)
            add(&counters->sources[i], 1);
}

// Writes the count and the histogram of one route and status from one reading, so that they agree.
static void write_requests(const Metrics *metrics, size_t route, size_t column, GString *counts,
                           GString *histograms) {
    uint64_t buckets[N_BUCKETS] = {0}, microseconds = 0;
    for (const Counters *thread = metrics->threads; thread; thread = thread->next) {
        const Histogram *histogram = &thread->requests[route][column];
        uint64_t so_far = 0;
        for (size_t i = 0; i < N_BUCKETS; i++)
            buckets[i] += so_far += read_counter(&histogram->buckets[i]);
        microseconds += read_counter(&histogram->microseconds);
    }
    double count = (double)buckets[N_BUCKETS - 1];
    if (count == 0)
        return;

    const Route *row = metrics->routes[route];
    char status[8], bound[16];
    g_snprintf(status, sizeof status, "%u", STATUSES[column]);
#define LABELS                                                                                     \
    "method", row ? row->method : "", "route", row ? row->path : "other", "status", status
    metric_sample(counts, "kgrec_requests_total", count, LABELS, NULL);
    for (size_t i = 0; i < N_BUCKETS; i++) {
        g_snprintf(bound, sizeof bound, "%g", (double)BUCKET_MICROSECONDS[i] / 1e6);
        metric_sample(histograms, "kgrec_request_duration_seconds_bucket", (double)buckets[i],
                      LABELS, "le", i < N_BUCKETS - 1 ? bound : "+Inf", NULL);
    }
    metric_sample(histograms, "kgrec_request_duration_seconds_sum", (double)microseconds / 1e6,
                  LABELS, NULL);
    metric_sample(histograms, "kgrec_request_duration_seconds_count", count, LABELS, NULL);
#undef LABELS
}

void metrics_write(Metrics *metrics, GString *out) {
    g_autoptr(GString) histograms = g_string_new(NULL);
    metric_describe(out, "kgrec_requests_total", "counter", "Requests answered.");
    metric_describe(histograms, "kgrec_request_duration_seconds", "histogram",
                    "Time from a request's headers to its reply.");
    pthread_mutex_lock(&metrics->lock);
    for (size_t route = 0; route <= metrics->n_routes; route++)
        for (size_t column = 0; column < N_STATUSES; column++)
            write_requests(metrics, route, column, out, histograms);
    g_string_append(out, histograms->str);

    metric_describe(out, "kgrec_replies_total", "counter", "Replies by what they were made from.");
    for (size_t i = 0; i < N_SOURCES; i++) {
        uint64_t count = 0;
        for (const Counters *thread = metrics->threads; thread; thread = thread->next)
            count += read_counter(&thread->sources[i]);
        metric_sample(out, "kgrec_replies_total", (double)count, "source", SOURCES[i], NULL);
    }
    pthread_mutex_unlock(&metrics->lock);
}

void metric_describe(GString *out, const char *name, const char *type, const char *help) {
    g_string_append_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void append_label(GString *out, const char *name, const char *value) {
    g_string_append_printf(out, "%s=\"", name);
    for (; *value; value++) {
        if (strchr("\\\"\n", *value))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *value == '\n' ? 'n' : *value);
    }
    g_string_append_c(out, '"');
}

void metric_sample(GString *out, const char *name, double value, ...) {
    g_string_append(out, name);
    va_list labels;
    va_start(labels, value);
    bool labelled = false;
    for (const char *label; (label = va_arg(labels, const char *)); labelled = true) {
        g_string_append_c(out, labelled ? ',' : '{');
        append_label(out, label, va_arg(labels, const char *));
    }
    va_end(labels);
    g_string_append_printf(out, "%s %.15g\n", labelled ? "}" : "", value);
}

void metric_gauge(GString *out, const char *name, const char *help, double value) {
    metric_describe(out, name, "gauge", help);
    metric_sample(out, name, value, NULL);
}
