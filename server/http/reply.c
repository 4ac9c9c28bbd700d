#include <string.h>
#include <sys/stat.h>

#include "server/http/exchange.h"
#include "server/log.h"

static const char JSON_TYPE[] = "application/json";

void reply_header(Request *request, const char *name, const char *value) {
    MHD_add_response_header(exchange_of(request)->response, name, value);
}

void reply_with(Exchange *exchange, unsigned status, const char *content_type,
                struct MHD_Response *response) {
    if (!response)
        g_error("out of memory for a reply");
    g_clear_pointer(&exchange->response, MHD_destroy_response);
    exchange->response = response;
    exchange->status = status;
    if (content_type)
        reply_header(&exchange->request, MHD_HTTP_HEADER_CONTENT_TYPE, content_type);
}

static struct MHD_Response *copy_of(const char *bytes, size_t length) {
    return MHD_create_response_from_buffer(length, (void *)bytes, MHD_RESPMEM_MUST_COPY);
}

static struct MHD_Response *dump_of(json_t *taken) {
    json_auto_t *body = taken;
    char *text = json_dumps(body, JSON_COMPACT | JSON_REAL_PRECISION(DBL_DIG));
    g_assert(text);
    return MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_FREE);
}

bool reply_json(Request *request, unsigned status, json_t *body) {
    reply_with(exchange_of(request), status, JSON_TYPE, dump_of(body));
    return true;
}

bool reply_written(Request *request, unsigned status, const JsonWriter *body) {
    reply_with(exchange_of(request), status, JSON_TYPE, copy_of(body->bytes, body->length));
    return true;
}

bool reply_bytes(Request *request, const char *content_type, const char *bytes, size_t length) {
    reply_with(exchange_of(request), MHD_HTTP_OK, content_type, copy_of(bytes, length));
    return true;
}

void reply_download(Exchange *exchange, const char *content_type, const char *name,
                    struct MHD_Response *response) {
    reply_with(exchange, MHD_HTTP_OK, content_type, response);
    g_autofree char *disposition = g_strdup_printf("attachment; filename=\"%s\"", name);
    reply_header(&exchange->request, MHD_HTTP_HEADER_CONTENT_DISPOSITION, disposition);
    exchange->download = true;
}

bool reply_file(Request *request, const char *content_type, const char *name, int descriptor) {
    struct stat status = {0};
    fstat(descriptor, &status);
    reply_download(exchange_of(request), content_type, name,
                   MHD_create_response_from_fd64((uint64_t)status.st_size, descriptor));
    return true;
}

// RFC 9457.
void reply_problem(Exchange *exchange, unsigned status, const char *detail) {
    reply_with(
        exchange, status, "application/problem+json",
        dump_of(json_pack("{s:s, s:s, s:i, s:s}", "type", "about:blank", "title",
                          MHD_get_reason_phrase_for(status), "status", status, "detail", detail)));
    if (status == MHD_HTTP_UNAUTHORIZED)
        reply_header(&exchange->request, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    if (status == MHD_HTTP_TOO_MANY_REQUESTS || status == MHD_HTTP_SERVICE_UNAVAILABLE)
        reply_header(&exchange->request, MHD_HTTP_HEADER_RETRY_AFTER, "1");
}

static unsigned status_of(ErrorKind kind) {
    switch (kind) {
    case ERROR_INVALID:
        return MHD_HTTP_BAD_REQUEST;
    case ERROR_UNAUTHENTICATED:
        return MHD_HTTP_UNAUTHORIZED;
    case ERROR_FORBIDDEN:
        return MHD_HTTP_FORBIDDEN;
    case ERROR_NOT_FOUND:
        return MHD_HTTP_NOT_FOUND;
    case ERROR_CONFLICT:
        return MHD_HTTP_CONFLICT;
    case ERROR_TOO_LARGE:
        return MHD_HTTP_CONTENT_TOO_LARGE;
    case ERROR_TOO_OFTEN:
        return MHD_HTTP_TOO_MANY_REQUESTS;
    case ERROR_BUSY:
    case ERROR_CANCELLED:
        return MHD_HTTP_SERVICE_UNAVAILABLE;
    case ERROR_NO_SPACE:
        return MHD_HTTP_INSUFFICIENT_STORAGE;
    default:
        return MHD_HTTP_INTERNAL_SERVER_ERROR;
    }
}

void log_failure(const Exchange *exchange, const Error *error) {
    log_error("request failed", "{s:s, s:s, s:s}", "method", exchange->route->method, "route",
              exchange->route->path, "error", error->message);
}

void reply_error(Exchange *exchange, const Error *error) {
    unsigned status = status_of(error->kind);
    // Refusals are counted and not logged, so that a flood cannot fill the disk.
    if (status >= MHD_HTTP_INTERNAL_SERVER_ERROR && status != MHD_HTTP_SERVICE_UNAVAILABLE)
        log_failure(exchange, error);
    reply_problem(exchange, status, error->message);
}
