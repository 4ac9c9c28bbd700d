// Receives a request's body: JSON into memory, and an upload into a file beside the database.
#include <string.h>

#include "server/http/exchange.h"
#include "server/http/limits.h"
#include "server/json/parse.h"
#include "storage/spool.h"

size_t body_declared_length(const Exchange *exchange) {
    if (exchange_header(exchange, MHD_HTTP_HEADER_TRANSFER_ENCODING))
        return SIZE_MAX;
    const char *length = exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return length ? MIN(g_ascii_strtoull(length, NULL, 10), SIZE_MAX - 1) : 0;
}

static size_t body_limit(const Exchange *exchange) {
    const Route *route = exchange->route;
    if (route->body == BODY_FILE)
        return (size_t)exchange->request.app->settings->max_upload_mb * MIB;
    if (route->body == BODY_NONE)
        return 0;
    return exchange->request.caller.role == ROLE_TOKEN ? MAX_TOKEN_BODY_BYTES : MAX_BODY_BYTES;
}

static bool check_length(const Exchange *exchange, size_t length, Error *error) {
    size_t limit = body_limit(exchange);
    if (length <= limit)
        return true;
    const Route *route = exchange->route;
    if (route->body == BODY_NONE)
        return error_set(error, ERROR_INVALID, "%s %s takes no body%s", route->method, route->path,
                         route->query ? "; its options go in the query string" : "");
    g_autofree char *size = g_format_size_full(limit, G_FORMAT_SIZE_IEC_UNITS);
    return error_set(error, ERROR_TOO_LARGE, "the body is over the limit of %s; %s", size,
                     route->body == BODY_FILE ? "compress it with gzip, or raise --max-upload-mb"
                                              : "send it in parts");
}

static bool open_upload(Request *request, Error *error) {
    request->upload = spool_open(request->app->settings->db, error);
    return request->upload != NULL;
}

bool body_begin(Exchange *exchange, Error *error) {
    if (exchange->declared != SIZE_MAX && !check_length(exchange, exchange->declared, error))
        return false;
    const Route *route = exchange->route;
    return route->body != BODY_FILE ||
           (crew_has_room(exchange->loop->http->crews[route->lane], error) &&
            open_upload(&exchange->request, error));
}

// Tokens have a small limit instead, so that strangers cannot use up what the back end needs.
static bool charge(Exchange *exchange, Error *error) {
    if (exchange->received <= SMALL_BODY_BYTES || exchange->request.caller.role == ROLE_TOKEN)
        return true;
    size_t more = exchange->received - exchange->charged;
    exchange->charged = exchange->received;
    return atomic_fetch_add(&exchange->loop->http->large_bytes, more) + more <=
               LARGE_BODIES_BUDGET ||
           error_set(error, ERROR_BUSY, "too many large requests are in flight; try again shortly");
}

bool body_append(Exchange *exchange, const char *bytes, size_t length, Error *error) {
    exchange->received += length;
    if (!check_length(exchange, exchange->received, error))
        return false;
    if (exchange->request.upload)
        return spool_write(exchange->request.upload, bytes, length, error);
    if (!charge(exchange, error))
        return false;
    if (exchange->received > exchange->capacity) {
        exchange->capacity = MAX(exchange->received, 2 * exchange->capacity);
        exchange->body = g_realloc(exchange->body, exchange->capacity);
    }
    memcpy(exchange->body + exchange->received - length, bytes, length);
    return true;
}

static bool charge_values(Exchange *exchange, size_t values, Error *error) {
    if (!exchange->route->writes || values <= FEW_JSON_VALUES ||
        exchange->request.caller.role == ROLE_TOKEN)
        return true;
    exchange->charged_values = values;
    return atomic_fetch_add(&exchange->loop->http->waiting_values, values) + values <=
               WAITING_VALUES_BUDGET ||
           error_set(error, ERROR_BUSY,
                     "too many large writes are waiting for the disk; try again shortly");
}

bool body_finish(Exchange *exchange, Error *error) {
    Request *request = &exchange->request;
    BodyKind kind = exchange->route->body;
    if (kind == BODY_NONE || request->json)
        return true;
    if (kind == BODY_FILE)
        return spool_rewind(request->upload, error);
    if (exchange->received == 0 && kind == BODY_JSON)
        return error_set(error, ERROR_INVALID, "the body is empty; send JSON");
    size_t values = 0;
    request->json = exchange->received
                        ? parse_json(exchange->body, exchange->received, &values, error)
                        : json_object();
    return request->json && charge_values(exchange, values, error);
}

void body_discard(Exchange *exchange) {
    if (exchange->charged)
        exchange->loop->http->large_bytes -= exchange->charged;
    if (exchange->charged_values)
        exchange->loop->http->waiting_values -= exchange->charged_values;
    exchange->charged = exchange->charged_values = 0;
    g_clear_pointer(&exchange->body, g_free);
    g_clear_pointer(&exchange->request.json, json_decref);
    g_clear_pointer(&exchange->request.upload, fclose);
}
