// POST /admin/import/... and GET /admin/imports
#include "storage/import/import.h"

#include "server/http/request.h"
#include "server/jobs/worker.h"
#include "storage/import/board.h"

typedef struct {
    App *app;
    json_t *entry; // on the board
} Running;

static bool show_progress(void *context, const char *stage, uint64_t rows, double fraction,
                          Error *error) {
    const Running *running = context;
    import_board_update(running->app->imports, running->entry, stage, rows, fraction);
    return !running->app->stopping ||
           error_set(error, ERROR_BUSY, "the server is stopping, and nothing was imported");
}

static bool read_options(Request *request, ImportOptions *options, Error *error) {
    Fields query;
    if (!request_query(request, NULL, &query, error))
        return false;
    const char *name;
    json_t *value;
    json_object_foreach(query.object, name, value) {
        if (!import_options_set(options, name, json_string_value(value), error))
            return false;
    }
    return true;
}

static bool run_import(Request *request, ImportKind kind, Error *error) {
    ImportOptions options = {.kind = kind};
    if (!read_options(request, &options, error))
        return false;
    App *app = request->app;
    Running running = {app, import_board_add(app->imports, &options)};
    worker_import_began(app->worker);
    json_t *report = import_file(app->store, fileno(request->upload), &options,
                                 (ImportWatcher){show_progress, &running}, error);
    worker_import_ended(app->worker);
    import_board_remove(app->imports, running.entry);
    return report && reply_json(request, 200, report);
}

static bool post_events(Request *request, Error *error) {
    return run_import(request, IMPORT_EVENTS, error);
}

static bool post_items(Request *request, Error *error) {
    return run_import(request, IMPORT_ITEMS, error);
}

static bool post_triples(Request *request, Error *error) {
    return run_import(request, IMPORT_TRIPLES, error);
}

static bool get_imports(Request *request, Error *error G_GNUC_UNUSED) {
    return reply_json(request, 200,
                      json_pack("{so}", "imports", import_board_list(request->app->imports)));
}

#define UPLOAD                                                                                     \
    .role = ROLE_ADMIN, .body = BODY_FILE, .query = true, .writes = true, .lane = LANE_BULK

const Route IMPORT_ROUTES[] = {
    {"POST", "/admin/import/events", post_events, UPLOAD},
    {"POST", "/admin/import/items", post_items, UPLOAD},
    {"POST", "/admin/import/triples", post_triples, UPLOAD},
    {"GET", "/admin/imports", get_imports, .role = ROLE_ADMIN},
    {0},
};
