// GET /admin/export/...
#include "server/export.h"

#include "server/http/request.h"

static bool run_export(Request *request, ExportKind kind, Names parameters, Error *error) {
    ExportRequest wish = {.kind = kind, .k = DEFAULT_EXPORT_K};
    Fields query;
    if (parameters && (!request_query(request, parameters, &query, error) ||
                       !field_integer(&query, "k", 1, MAX_EXPORT_K, &wish.k, error) ||
                       !field_integer(&query, "version", 1, UINT32_MAX, &wish.version, error)))
        return false;
    g_autofree char *name = g_strconcat(EXPORT_KINDS[kind], ".csv", NULL);
    return export_write(request->app, wish, reply_stream(request, "text/csv; charset=utf-8", name),
                        error);
}

static bool get_events(Request *request, Error *error) {
    return run_export(request, EXPORT_EVENTS, NULL, error);
}

static bool get_items(Request *request, Error *error) {
    return run_export(request, EXPORT_ITEMS, NULL, error);
}

static bool get_triples(Request *request, Error *error) {
    return run_export(request, EXPORT_TRIPLES, NULL, error);
}

static bool get_recommendations(Request *request, Error *error) {
    return run_export(request, EXPORT_RECOMMENDATIONS, NAMES("k", "version"), error);
}

static bool get_embeddings(Request *request, Error *error) {
    return run_export(request, EXPORT_EMBEDDINGS, NAMES("version"), error);
}

#define DOWNLOAD .role = ROLE_ADMIN, .lane = LANE_BULK

const Route EXPORT_ROUTES[] = {
    {"GET", "/admin/export/events", get_events, DOWNLOAD},
    {"GET", "/admin/export/items", get_items, DOWNLOAD},
    {"GET", "/admin/export/triples", get_triples, DOWNLOAD},
    {"GET", "/admin/export/recommendations", get_recommendations, DOWNLOAD, .query = true},
    {"GET", "/admin/export/embeddings", get_embeddings, DOWNLOAD, .query = true},
    {0},
};
