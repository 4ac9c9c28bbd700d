// Prometheus metrics. Each serving thread counts in a block of its own, with no lock and no shared
// cache line, and a scrape adds the blocks up.
#pragma once

#include <glib.h>
#include <stdint.h>

#include "server/http/route.h"

typedef struct Metrics Metrics;
typedef struct Counters Counters; // written by one thread only

// `routes` ends with NULL, and must outlive the metrics.
Metrics *metrics_new(const Route *const *routes);
void metrics_free(Metrics *metrics);
Counters *metrics_add_thread(Metrics *metrics);

// `route` is a position in `routes`; one past the last stands for a request that matched none.
void count_request(Counters *counters, size_t route, unsigned status, int64_t microseconds);

// `source` is "model", "history" or "popular".
void count_reply_source(Counters *counters, const char *source);

// Appends all that the threads have counted.
void metrics_write(Metrics *metrics, GString *out);

// ---- The text format, for those who add metrics of their own to a scrape

// Opens a metric. `type` is "counter", "gauge", "summary" or "histogram".
void metric_describe(GString *out, const char *name, const char *type, const char *help);

// One line of it. Label names and values follow in pairs, and end with NULL.
void metric_sample(GString *out, const char *name, double value, ...) G_GNUC_NULL_TERMINATED;

// A whole gauge with no labels.
void metric_gauge(GString *out, const char *name, const char *help, double value);
