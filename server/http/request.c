#include "server/http/exchange.h"

bool request_fields(Request *request, Names names, Fields *fields, Error *error) {
    return fields_open(fields, request->json, names, request->arena, error);
}

bool request_query(Request *request, Names names, Fields *fields, Error *error) {
    if (!fields_open(fields, exchange_of(request)->query, names, request->arena, error))
        return error_prefix(error, "in the query string: ");
    fields->all_text = true;
    return true;
}

bool request_number(const Request *request, int64_t *number, Error *error) {
    const char *text = request->parameters[0];
    return g_ascii_string_to_signed(text, 10, 1, INT64_MAX, number, NULL) ||
           error_set(error, ERROR_NOT_FOUND, "'%.60s' in the path is not a positive integer", text);
}
