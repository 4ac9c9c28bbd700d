// kgrec export
#include "server/export.h"

#include "server/commands/command.h"
#include "server/jobs/versions.h"

static const char EPILOGUE[] =
    "Events, items and triples import again to the same data. Recommendations are each user's\n"
    "top K, and embeddings are the model's vector for each item. A server may be running.\n\n"
    "  kgrec export events > events.csv";

#define NOT_GIVEN INT64_MIN

static bool read_request(Invocation *invocation, ExportRequest *request, Error *error) {
    const GOptionEntry flags[] = {
        {"k", 'k', 0, G_OPTION_ARG_INT64, &request->k,
         "Recommendations for each user (default: 10)", "K"},
        {"version", 0, 0, G_OPTION_ARG_INT64, &request->version,
         "A stored model other than the active one", "N"},
        {0},
    };
    size_t kind;
    if (!command_parse(invocation, flags, EPILOGUE, error) ||
        !command_choice(invocation->arguments[0], EXPORT_KINDS, &kind, error))
        return false;
    request->kind = kind;
    if (request->k != NOT_GIVEN && kind != EXPORT_RECOMMENDATIONS)
        return error_set(error, ERROR_INVALID, "-k is not for an export of %s", EXPORT_KINDS[kind]);
    if (request->version && !export_needs_model(kind))
        return error_set(error, ERROR_INVALID, "--version is not for an export of %s",
                         EXPORT_KINDS[kind]);
    if (request->k == NOT_GIVEN)
        request->k = DEFAULT_EXPORT_K;
    if (request->k < 1 || request->k > MAX_EXPORT_K)
        return error_set(error, ERROR_INVALID, "--k must be from 1 to %d", MAX_EXPORT_K);
    if (request->version < 0 || request->version > UINT32_MAX)
        return error_set(error, ERROR_INVALID, "--version must be the number of a stored model");
    return true;
}

static bool run(Invocation *invocation, Error *error) {
    ExportRequest request = {.k = NOT_GIVEN};
    if (!read_request(invocation, &request, error))
        return false;
    g_autoptr(Store) store = command_open_to_read(invocation, error);
    if (!store)
        return false;
    App app = {.store = store};
    if (!export_needs_model(request.kind))
        return export_write(&app, request, stdout, error);
    g_autoptr(Versions) versions = app.versions = versions_open(&app, SIZE_MAX, error);
    return versions && export_write(&app, request, stdout, error);
}

const Command EXPORT_COMMAND = {
    .name = "export",
    .usage = "events|items|triples|recommendations|embeddings",
    .summary = "Write data, recommendations or embeddings to standard output, as CSV.",
    .min_arguments = 1,
    .max_arguments = 1,
    .no_json = true,
    .run = run,
};
