// All that can be decided from a request's headers, before its body is read.
#include <string.h>

#include "core/data/input.h"
#include "server/auth/token.h"
#include "server/http/exchange.h"
#include "server/http/limits.h"
#include "server/http/match.h"

typedef struct {
    size_t bytes;    // that the request's head takes of the connection's buffer
    size_t framings; // headers that say where the body ends
} Head;

static enum MHD_Result survey_head(void *context, enum MHD_ValueKind kind, const char *name,
                                   size_t name_size G_GNUC_UNUSED, const char *value G_GNUC_UNUSED,
                                   size_t value_size) {
    Head *head = context;
    head->bytes += HEAD_RECORD_BYTES;
    if (kind != MHD_HEADER_KIND)
        return MHD_YES;
    if (g_ascii_strcasecmp(name, MHD_HTTP_HEADER_COOKIE) == 0)
        head->bytes += value_size;
    head->framings += g_ascii_strcasecmp(name, MHD_HTTP_HEADER_CONTENT_LENGTH) == 0 ||
                      g_ascii_strcasecmp(name, MHD_HTTP_HEADER_TRANSFER_ENCODING) == 0;
    return MHD_YES;
}

// libmicrohttpd passes on a request that leaves it no room to reply, takes the first of two
// lengths, and waits for the client to hang up after an encoding that it does not know.
static bool refuse_head(Exchange *exchange) {
    struct MHD_Connection *connection = exchange->connection;
    Head head = {
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)->header_size,
        0};
    MHD_get_connection_values_n(
        connection, MHD_HEADER_KIND | MHD_COOKIE_KIND | MHD_GET_ARGUMENT_KIND, survey_head, &head);
    const char *encoding = exchange_header(exchange, MHD_HTTP_HEADER_TRANSFER_ENCODING);
    if (head.bytes > MAX_HEAD_BYTES)
        reply_problem(exchange, MHD_HTTP_REQUEST_HEADER_FIELDS_TOO_LARGE,
                      "the request's line and headers are over the limit of 30 KiB");
    else if (head.framings > 1 || (encoding && g_ascii_strcasecmp(encoding, "chunked") != 0))
        reply_problem(exchange, MHD_HTTP_BAD_REQUEST,
                      "send either one Content-Length, or 'Transfer-Encoding: chunked'");
    else
        return false;
    exchange->declared = SIZE_MAX; // so the connection closes, with no more of it read
    return true;
}

static void refuse_unrouted(Exchange *exchange, const char *method, const char *path) {
    g_autoptr(GString) allowed = g_string_new(NULL);
    Segment unused[MAX_PATH_PARAMETERS];
    for (const Route *const *route = exchange->loop->http->routes; *route; route++)
        if (match_path((*route)->path, path, unused))
            g_string_append_printf(allowed, "%s%s", allowed->len ? ", " : "", (*route)->method);
    Error error;
    if (allowed->len == 0) {
        error_set(&error, ERROR_NOT_FOUND, "there is no route %.200s; /openapi.yaml lists them all",
                  path);
        reply_error(exchange, &error);
        return;
    }
    error_set(&error, ERROR_INVALID, "this path takes %s, not %.20s", allowed->str, method);
    reply_problem(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, error.message);
    reply_header(&exchange->request, "Allow", allowed->str);
}

static bool check_available(const Exchange *exchange, Error *error) {
    const App *app = exchange->request.app;
    if (app->stopping)
        return error_set(error, ERROR_BUSY, "the server is stopping");
    if (exchange->route->role == ROLE_NOBODY)
        return true;
    if (exchange->peer->surplus)
        return error_set(error, ERROR_BUSY,
                         "the server has its %d connections; close some, or raise "
                         "--max-connections",
                         (int)app->settings->max_connections);
    return app->loaded || error_set(error, ERROR_BUSY, "the server is still loading its data");
}

static bool identify_token(Exchange *exchange, const char *text, Error *error) {
    Request *request = &exchange->request;
    const Settings *settings = request->app->settings;
    Token token;
    if (!token_verify(text, keys_of(request->app->keys, ROLE_API), request->now, &token, error))
        return false;
    exchange->token_user = token.user;
    request->caller = (Caller){ROLE_TOKEN, token.user, (Names)settings->public_fields};
    return rate_limit_allow(exchange->loop->http->rate_limit, token.fingerprint,
                            exchange->arrived) ||
           error_set(error, ERROR_TOO_OFTEN, "a token may make %d requests a second; slow down",
                     (int)settings->token_rate);
}

// "" when there is none, as when a shell variable was not set.
static const char *bearer_credential(const Exchange *exchange) {
    static const char SCHEME[] = "Bearer ";
    const char *header = exchange_header(exchange, MHD_HTTP_HEADER_AUTHORIZATION);
    if (!header || g_ascii_strncasecmp(header, SCHEME, strlen(SCHEME)) != 0)
        return "";
    header += strlen(SCHEME);
    return header + strspn(header, " ");
}

static bool authorise(Exchange *exchange, Error *error) {
    Role needed = exchange->route->role;
    if (needed == ROLE_NOBODY)
        return true;
    const char *credential = bearer_credential(exchange);
    if (!*credential)
        return error_set(error, ERROR_UNAUTHENTICATED,
                         "send a credential in the header 'Authorization: Bearer ...'; by default "
                         "the keys are in the file kgrec.db.keys");

    Caller *caller = &exchange->request.caller;
    caller->role = keys_role(exchange->request.app->keys, credential);
    if (caller->role == ROLE_NOBODY && !identify_token(exchange, credential, error))
        return false;
    return caller->role >= needed ||
           error_set(error, ERROR_FORBIDDEN, "this route needs the %s key, and was given %s",
                     needed == ROLE_ADMIN ? "admin" : "API",
                     caller->role == ROLE_API ? "the API key" : "a browser token");
}

static bool check_writable(const Exchange *exchange, Error *error) {
    const Settings *settings = exchange->request.app->settings;
    return !(settings->replica && exchange->route->writes) ||
           error_set(error, ERROR_CONFLICT,
                     "this server is a read-only replica; send this request to the primary%s%s",
                     settings->primary ? " at " : "", settings->primary ? settings->primary : "");
}

static bool read_parameters(Exchange *exchange, const Segment *found, Error *error) {
    for (size_t i = 0; i < MAX_PATH_PARAMETERS && found[i].start; i++) {
        const char *id = exchange->request.parameters[i] = percent_decode(found[i]);
        if (!id)
            return error_set(error, ERROR_INVALID, "the path must be percent-encoded UTF-8");
        if (!name_check("id", id, error))
            return false;
    }
    return true;
}

typedef struct {
    json_t *query;
    Error *error;
} QueryReader;

static enum MHD_Result read_argument(void *context, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                     const char *raw_name, const char *raw_value) {
    QueryReader *reader = context;
    raw_value = raw_value ? raw_value : "";
    g_autofree char *name = percent_decode((Segment){raw_name, strlen(raw_name)});
    g_autofree char *value = percent_decode((Segment){raw_value, strlen(raw_value)});
    if (!name || !value)
        error_set(reader->error, ERROR_INVALID, "the query string must be percent-encoded UTF-8");
    else if (json_object_get(reader->query, name))
        error_set(reader->error, ERROR_INVALID, "the query string has '%.100s' twice", name);
    else if (*name)
        json_object_set_new(reader->query, name, json_string(value));
    return reader->error->kind == ERROR_NONE ? MHD_YES : MHD_NO;
}

static bool read_query(Exchange *exchange, Error *error) {
    const Route *route = exchange->route;
    // An option that is ignored in silence, such as dry_run, could do harm. Pages may be given any.
    if (!route->query)
        return route->role == ROLE_NOBODY ||
               !MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, NULL,
                                          NULL) ||
               error_set(error, ERROR_INVALID, "%s %s takes no query string", route->method,
                         route->path);
    exchange->query = json_object();
    error->kind = ERROR_NONE;
    MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, read_argument,
                              &(QueryReader){exchange->query, error});
    return error->kind == ERROR_NONE;
}

void exchange_admit(Exchange *exchange, const char *method, const char *path) {
    if (refuse_head(exchange) ||
        (strcmp(method, "OPTIONS") == 0 && cors_answer_preflight(exchange, path)))
        return;
    Segment found[MAX_PATH_PARAMETERS] = {0};
    const Route *const *routes = exchange->loop->http->routes;
    exchange->route_index = match_route(routes, method, path, found);
    exchange->route = routes[exchange->route_index];
    if (!exchange->route) {
        refuse_unrouted(exchange, method, path);
        return;
    }
    Error error;
    if (!check_available(exchange, &error) || !authorise(exchange, &error) ||
        !check_writable(exchange, &error) || !read_parameters(exchange, found, &error) ||
        !read_query(exchange, &error) || !body_begin(exchange, &error))
        reply_error(exchange, &error);
}
