// The life of a request. libmicrohttpd calls exchange_advance once with the headers, once for each
// piece of the body, and once when all has come; and again after each resumption.
#include <string.h>
#include <time.h>

#include "server/http/exchange.h"
#include "server/http/limits.h"
#include "server/log.h"
#include "storage/store.h"

const char *exchange_header(const Exchange *exchange, const char *name) {
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

static void set_deadline(Exchange *exchange, int64_t deadline) {
    if (!exchange->peer->surplus)
        atomic_store_explicit(&exchange->peer->deadline, deadline, memory_order_relaxed);
}

// Gives the client its full time, from `now`, for what it has to do next.
static void await_client(Exchange *exchange, int64_t now) {
    set_deadline(exchange, now + exchange->request.app->settings->idle_seconds * SECOND);
}

static Exchange *exchange_begin(Loop *loop, struct MHD_Connection *connection) {
    loop->exchanges++;
    Exchange *exchange = g_new(Exchange, 1);
    *exchange = (Exchange){
        .request = {.app = loop->http->app, .now = g_get_real_time()},
        .references = 1,
        .loop = loop,
        .peer =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context,
        .connection = connection,
        .arrived = g_get_monotonic_time(),
        .route_index = loop->http->n_routes,
    };
    exchange->declared = body_declared_length(exchange);
    await_client(exchange, exchange->arrived);
    return exchange;
}

void exchange_release(Exchange *exchange) {
    if (--exchange->references > 0)
        return;
    body_discard(exchange);
    g_clear_pointer(&exchange->response, MHD_destroy_response);
    g_clear_pointer(&exchange->stream, stream_free);
    for (size_t i = 0; i < MAX_PATH_PARAMETERS; i++)
        g_free((char *)exchange->request.parameters[i]);
    json_decref(exchange->query);
    g_free(exchange->token_user);
    g_free(exchange);
}

void exchange_end(void *context, struct MHD_Connection *connection G_GNUC_UNUSED, void **state,
                  enum MHD_RequestTerminationCode why G_GNUC_UNUSED) {
    Exchange *exchange = g_steal_pointer(state);
    if (!exchange)
        return;
    if (exchange->stream)
        stream_abandon(exchange->stream);
    await_client(exchange, g_get_monotonic_time());
    exchange_release(exchange);
    Loop *loop = context;
    loop->exchanges--;
    workspace_rest(&loop->workspace, loop->http->app);
}

// libmicrohttpd's own Date header takes the C library's time-zone lock for every reply.
static const char *current_date(Loop *loop, int64_t now) {
    if (now / SECOND != loop->date_second) {
        loop->date_second = now / SECOND;
        struct tm parts;
        strftime(loop->date, sizeof loop->date, "%a, %d %b %Y %T GMT",
                 gmtime_r(&(time_t){time(NULL)}, &parts));
    }
    return loop->date;
}

static bool is_get(const Route *route) {
    return strcmp(route->method, "GET") == 0;
}

static void log_if_notable(const Exchange *exchange, int64_t microseconds) {
    const Route *route = exchange->route;
    if (route && route->role == ROLE_ADMIN && !is_get(route) && exchange->status < 300)
        log_info("admin request", "{s:s, s:s, s:i, s:f}", "method", route->method, "route",
                 route->path, "status", exchange->status, "seconds", (double)microseconds / SECOND);
}

static enum MHD_Result send_reply(Exchange *exchange) {
    Request *request = &exchange->request;
    Loop *loop = exchange->loop;
    int64_t now = g_get_monotonic_time();
    count_request(loop->workspace.counters, exchange->route_index, exchange->status,
                  now - exchange->arrived);
    log_if_notable(exchange, now - exchange->arrived);

    reply_header(request, MHD_HTTP_HEADER_DATE, current_date(loop, now));
    cors_add_headers(exchange);
    if (exchange->route && is_get(exchange->route)) {
        reply_header(request, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
        reply_header(request, "X-Content-Type-Options", "nosniff");
    }
    if (exchange->peer->surplus || loop->http->draining)
        reply_header(request, MHD_HTTP_HEADER_CONNECTION, "close");
    if (!exchange->download)
        await_client(exchange, now);
    return MHD_queue_response(exchange->connection, exchange->status, exchange->response);
}

static void suspend(Exchange *exchange) {
    exchange->suspended = true;
    MHD_suspend_connection(exchange->connection);
}

void request_defer(Request *request) {
    Exchange *exchange = exchange_of(request);
    exchange->deferred = true;
    if (!exchange->suspended)
        suspend(exchange);
}

void request_finish(Request *request, const Error *error) {
    Exchange *exchange = exchange_of(request);
    if (error)
        reply_error(exchange, error);
    g_assert(exchange->response);
    if (exchange->suspended)
        exchange_hand_back(exchange);
}

void exchange_hand_back(Exchange *exchange) {
    struct MHD_Connection *connection = exchange->connection;
    exchange->handed_back = true;
    MHD_resume_connection(connection);
}

bool request_move_aside(Request *request) {
    Exchange *exchange = exchange_of(request);
    return exchange->moving = !exchange->suspended;
}

const View *request_view(Request *request) {
    Exchange *exchange = exchange_of(request);
    if (!exchange->view)
        exchange->view = live_enter(store_live(request->app->store));
    return exchange->view;
}

void exchange_run(Exchange *exchange, Workspace *workspace) {
    Request *request = &exchange->request;
    request->arena = &workspace->arena;
    request->rng = &workspace->rng;
    request->memo = &workspace->memo;
    request->counters = workspace->counters;
    exchange->view = NULL;
    exchange->moving = false;
    Error error;
    bool succeeded =
        (!request->app->stopping || error_set(&error, ERROR_BUSY, "the server is stopping")) &&
        body_finish(exchange, &error) && exchange->route->handler(request, &error);
    if (exchange->view)
        live_leave(store_live(request->app->store));
    bool streamed = exchange->stream && stream_close(exchange->stream, succeeded ? NULL : &error);
    if (!exchange->deferred && !exchange->moving && !streamed) {
        body_discard(exchange); // here, so that a loop never waits for a large file to be freed
        request_finish(request, succeeded ? NULL : &error);
    }
    arena_reset(&workspace->arena);
}

static void dispatch(Exchange *exchange) {
    set_deadline(exchange, NO_DEADLINE);
    Lane lane = exchange->route->lane;
    if (lane == LANE_QUICK && exchange->received <= SMALL_BODY_BYTES) {
        exchange_run(exchange, &exchange->loop->workspace);
        if (!exchange->moving)
            return;
    }
    Crew *crew = exchange->loop->http->crews[lane == LANE_QUICK ? LANE_HEAVY : lane];
    Error error;
    if (!crew_has_room(crew, &error)) {
        reply_error(exchange, &error);
        return;
    }
    suspend(exchange);
    crew_submit(crew, exchange);
}

// A reply cannot be sent in the middle of a body, so after a failure the rest is thrown away.
static void receive(Exchange *exchange, const char *bytes, size_t length) {
    if (exchange->response)
        return;
    Error error;
    if (!body_append(exchange, bytes, length, &error)) {
        body_discard(exchange);
        reply_error(exchange, &error);
    } else if (exchange->request.upload) {
        await_client(exchange, g_get_monotonic_time());
    }
}

enum MHD_Result exchange_advance(void *loop, struct MHD_Connection *connection, const char *path,
                                 const char *method, const char *version G_GNUC_UNUSED,
                                 const char *bytes, size_t *length, void **state) {
    Exchange *exchange = *state;
    if (!exchange) {
        exchange = *state = exchange_begin(loop, connection);
        exchange_admit(exchange, method, path);
        // Replying now closes the connection, which is worth it only to be spared a large body.
        if (!exchange->response || exchange->declared <= SMALL_BODY_BYTES)
            return MHD_YES;
        exchange->peer->still_sending = true;
        return send_reply(exchange);
    }
    if (*length > 0) {
        receive(exchange, bytes, *length);
        *length = 0;
        return MHD_YES;
    }
    if (exchange->suspended)
        return exchange->handed_back ? send_reply(exchange) : MHD_YES;
    if (!exchange->response)
        dispatch(exchange);
    return exchange->suspended ? MHD_YES : send_reply(exchange);
}
