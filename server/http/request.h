// What a handler reads, and how it replies. One thread at a time works on a request.
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "core/base/arena.h"
#include "core/base/rng.h"
#include "core/data/view.h"
#include "core/rank/memo.h"
#include "server/app.h"
#include "server/http/route.h"
#include "server/json/fields.h"
#include "server/json/writer.h"
#include "server/metrics.h"

enum { MAX_PATH_PARAMETERS = 2 };

struct Request {
    App *app;
    Caller caller;
    Time now;                                    // when the request arrived
    const char *parameters[MAX_PATH_PARAMETERS]; // the path's {segments}: decoded, valid ids
    json_t *json;                                // BODY_JSON; lasts until the reply has gone
    FILE *upload; // BODY_FILE: an unnamed file, at its start; closed after the reply

    // These belong to the running thread, and last until the handler returns.
    Arena *arena;
    Rng *rng; // seeded at random
    Counters *counters;
    Memo *memo;
};

// The live data. It is the same View for the whole handler, and is let go when that returns.
const View *request_view(Request *request);

// The body, which must be an object with no field outside `names`.
bool request_fields(Request *request, Names names, Fields *fields, Error *error);

// The query string, with no parameter outside `names`. With NULL for `names` any may come, and the
// handler walks fields->object, whose values are all strings.
bool request_query(Request *request, Names names, Fields *fields, Error *error);

// The first path parameter as a positive integer. Anything else is ERROR_NOT_FOUND.
bool request_number(const Request *request, int64_t *number, Error *error);

// For a handler that finds it has milliseconds of work to do, which would hold up the other
// connections of its thread. On true it must return true at once, and is then run afresh on
// LANE_HEAVY. False when it is off the connection's thread already.
bool request_move_aside(Request *request);

// ---- Replies. Each returns true, so that a handler ends with `return reply_...(...)`.

bool reply_json(Request *request, unsigned status, json_t *body); // takes the reference
bool reply_written(Request *request, unsigned status, const JsonWriter *body);
bool reply_bytes(Request *request, const char *content_type, const char *bytes, size_t length);

// Sends a whole file as a download called `name`, and closes `descriptor`.
bool reply_file(Request *request, const char *content_type, const char *name, int descriptor);

// Adds a header to the reply just made. The value must not be a client's text.
void reply_header(Request *request, const char *name, const char *value);

// For LANE_BULK: a download called `name`, sent while the handler writes it. Writes wait for the
// client, and fail once it has gone. The stream is closed after the handler returns. If that fails
// before 64 KiB are written, the client gets the error; later, the connection is cut.
FILE *reply_stream(Request *request, const char *content_type, const char *name);

// ---- Replying later, with no thread waiting

// After request_defer the handler returns true and touches the request no more. Some thread then
// makes a reply and calls request_finish with NULL, or calls it with an error; exactly once.
void request_defer(Request *request);
void request_finish(Request *request, const Error *error);
