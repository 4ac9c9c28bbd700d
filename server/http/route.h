// A route is one row. Dispatch, permissions, metric labels and a replica's refusal of
// writes all read it. Each file of server/routes/ exports a table that ends with an empty row.
#pragma once

#include "core/base/error.h"
#include "server/auth/caller.h"

typedef struct Request Request;

// Either makes a reply (server/http/request.h) and returns true, or returns false, and the error
// becomes a problem document whose status follows from its kind.
typedef bool (*Handler)(Request *request, Error *error);

typedef enum {
    BODY_NONE,
    BODY_JSON,          // parsed into request->json
    BODY_OPTIONAL_JSON, // the same, and no body reads as {}
    BODY_FILE,          // spooled to request->upload
} BodyKind;

typedef enum {
    // On the connection's thread, so the handler must never block. A request with a large body
    // moves to LANE_HEAVY by itself.
    LANE_QUICK,
    LANE_HEAVY,  // only computes, but for milliseconds or more
    LANE_WORKER, // may block for a moment: on SQLite, on the writer, on loading a version
    LANE_BULK,   // may take minutes, at low priority: imports, exports, backups
    LANE_COUNT,
} Lane;

typedef struct {
    const char *method;
    const char *path; // as in openapi.yaml; up to two segments are {parameters}
    Handler handler;
    Role role; // the least that may call it
    BodyKind body;
    bool query;  // takes a query string, which is otherwise refused
    bool writes; // or needs the primary for another reason: a replica refuses it
    Lane lane;
} Route;
