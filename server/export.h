// What `kgrec export` and GET /admin/export/... both do.
#pragma once

#include <stdio.h>

#include "server/app.h"
#include "storage/staging.h"

typedef enum {
    EXPORT_EVENTS = IMPORT_EVENTS,
    EXPORT_ITEMS = IMPORT_ITEMS,
    EXPORT_TRIPLES = IMPORT_TRIPLES,
    EXPORT_RECOMMENDATIONS,
    EXPORT_EMBEDDINGS,
} ExportKind;
extern const char *const EXPORT_KINDS[]; // their names; ends with NULL

enum { DEFAULT_EXPORT_K = 10, MAX_EXPORT_K = 1000 };

typedef struct {
    ExportKind kind;
    int64_t k;       // recommendations for each user
    int64_t version; // of the model; 0 for the one that is active at the start
} ExportRequest;

static inline bool export_needs_model(ExportKind kind) {
    return kind >= EXPORT_RECOMMENDATIONS;
}

// Needs app->store, and app->versions when the kind needs a model.
bool export_write(App *app, ExportRequest request, FILE *out, Error *error);
