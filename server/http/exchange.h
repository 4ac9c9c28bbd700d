// The inside of server/http/, shared by its files and by nothing else.
#pragma once

#include <microhttpd.h>
#include <pthread.h>
#include <stdalign.h>

#include "server/auth/rate.h"
#include "server/http/http.h"
#include "server/http/listener.h"
#include "server/http/request.h"
#include "server/priority.h"

typedef struct Crew Crew;
typedef struct Stream Stream;

// What a thread that runs handlers keeps from one request to the next.
typedef struct {
    Arena arena;
    Rng rng;
    Memo memo;
    Counters *counters;
    Stint stint;
} Workspace;

// One connection thread.
typedef struct {
    alignas(64) Http *http; // no cache line is shared with another loop
    struct MHD_Daemon *daemon;
    Workspace workspace;
    int64_t date_second; // when `date` was written
    char date[32];
    atomic_size_t exchanges; // begun and not yet ended
    pthread_mutex_t lock;    // guards `peers`, so it is taken only to connect and disconnect
    GQueue peers;
} Loop;

struct Http {
    App *app;
    const Route *const *routes;
    size_t n_routes;
    Listener *listener;
    Loop **loops;
    size_t n_loops, turn;
    Crew *crews[LANE_COUNT];
    RateLimit *rate_limit;
    atomic_size_t large_bytes;    // of the bodies that count against LARGE_BODIES_BUDGET
    atomic_size_t waiting_values; // against WAITING_VALUES_BUDGET
    atomic_bool draining;         // every reply closes its connection
};

// A client's connection.
typedef struct {
    GList link; // in its loop's `peers`
    int socket;
    bool surplus;             // came when the server had its fill
    bool still_sending;       // was refused before its body was read
    _Atomic int64_t deadline; // on the monotonic clock; it is cut off then
} Peer;

#define NO_DEADLINE INT64_MAX

// A request and its reply. It belongs to its loop, except while the connection is suspended: then
// it belongs to whoever will resume it.
typedef struct {
    Request request;
    atomic_int references;
    GList link; // in a crew's queue
    Loop *loop;
    Peer *peer;
    struct MHD_Connection *connection;
    int64_t arrived; // on the monotonic clock

    size_t route_index;
    const Route *route; // NULL when none matches
    char *token_user;
    json_t *query; // NULL when there is none

    char *body;
    size_t declared, received, capacity; // bytes; see body_declared_length
    size_t charged;                      // against LARGE_BODIES_BUDGET
    size_t charged_values;               // against WAITING_VALUES_BUDGET

    const View *view;
    bool suspended, deferred, moving;
    atomic_bool handed_back; // orders what another thread wrote before the loop reads it
    Stream *stream;

    unsigned status;
    struct MHD_Response *response; // NULL until there is a reply
    bool download;                 // may take as long as the client needs
} Exchange;

static inline Exchange *exchange_of(Request *request) {
    return (Exchange *)request;
}

// ---- exchange.c: the life of a request. The first two are libmicrohttpd's callbacks.

enum MHD_Result exchange_advance(void *loop, struct MHD_Connection *connection, const char *path,
                                 const char *method, const char *version, const char *bytes,
                                 size_t *length, void **state);
void exchange_end(void *context, struct MHD_Connection *connection, void **state,
                  enum MHD_RequestTerminationCode why);

// Runs the handler on this thread, and resumes the connection if it was suspended for that.
void exchange_run(Exchange *exchange, Workspace *workspace);

// Resumes the connection, whose reply is made. Its loop may free the exchange at once.
void exchange_hand_back(Exchange *exchange);
void exchange_release(Exchange *exchange);
const char *exchange_header(const Exchange *exchange, const char *name);

// ---- admit.c: finds the route and the caller, or makes the reply that refuses them

void exchange_admit(Exchange *exchange, const char *method, const char *path);

// ---- body.c

// Checks the declared length, and opens the file of an upload.
bool body_begin(Exchange *exchange, Error *error);
bool body_append(Exchange *exchange, const char *bytes, size_t length, Error *error);

// Makes the body ready for the handler.
bool body_finish(Exchange *exchange, Error *error);
void body_discard(Exchange *exchange);

// What Content-Length says; 0 with no body, and SIZE_MAX for a chunked one.
size_t body_declared_length(const Exchange *exchange);

// ---- cors.c

// False when this OPTIONS request is no preflight.
bool cors_answer_preflight(Exchange *exchange, const char *path);
void cors_add_headers(Exchange *exchange);

// ---- reply.c

// Replaces the reply, if there is one, and takes `response`.
void reply_with(Exchange *exchange, unsigned status, const char *content_type,
                struct MHD_Response *response);
void reply_download(Exchange *exchange, const char *content_type, const char *name,
                    struct MHD_Response *response);
void reply_problem(Exchange *exchange, unsigned status, const char *detail);
void reply_error(Exchange *exchange, const Error *error);
void log_failure(const Exchange *exchange, const Error *error);

// ---- stream.c

// Called when the handler returns, with its error or NULL. True when the reply is already on its
// way.
bool stream_close(Stream *stream, const Error *error);
void stream_abandon(Stream *stream); // the client has gone
void stream_free(Stream *stream);

// ---- crew.c: the threads of a lane, and its bounded queue

void workspace_init(Workspace *workspace, Metrics *metrics);
void workspace_clear(Workspace *workspace);
void workspace_rest(Workspace *workspace, const App *app); // between two requests
Crew *crew_start(Http *http, Lane lane);
void crew_stop(Crew *crew); // after it has run what is queued
bool crew_has_room(Crew *crew, Error *error);
void crew_submit(Crew *crew, Exchange *exchange); // takes a reference
