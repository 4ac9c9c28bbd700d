#include "server/export.h"

#include "server/jobs/versions.h"
#include "storage/export/data.h"
#include "storage/export/model.h"

const char *const EXPORT_KINDS[] = {"events",          "items",      "triples",
                                    "recommendations", "embeddings", NULL};

typedef struct {
    Versions *versions;
    uint32_t version;
} Pinned;

static const Trained *get_pinned(void *context, Error *error) {
    Pinned *pinned = context;
    VersionChoice choice;
    if (!versions_choose(pinned->versions, pinned->version, NULL, &choice, error))
        return NULL;
    if (!choice.trained)
        error_set(error, ERROR_CONFLICT, "there is no model yet; train one first");
    pinned->version = choice.version;
    return choice.trained;
}

bool export_write(App *app, ExportRequest request, FILE *out, Error *error) {
    Live *live = store_live(app->store);
    if (!export_needs_model(request.kind))
        return export_data(live, (ImportKind)request.kind, out, error);
    ModelGetter model = {get_pinned, &(Pinned){app->versions, (uint32_t)request.version}};
    return request.kind == EXPORT_EMBEDDINGS
               ? export_embeddings(live, model, out, error)
               : export_recommendations(live, model, request.k, out, error);
}
