#include "server/json/parse.h"

#include "server/http/limits.h"

// Runs before the parser, which would build the whole tree first.
static bool check_shape(const char *text, size_t length, size_t *values, Error *error) {
    int depth = 0;
    *values = 0;
    bool quoted = false;
    for (size_t i = 0; i < length; i++) {
        char c = text[i];
        if (quoted) {
            quoted = c != '"';
            i += c == '\\';
            continue;
        }
        quoted = c == '"';
        bool opens = c == '{' || c == '[';
        depth += opens - (c == '}' || c == ']');
        *values += opens || c == ',';
        if (depth > MAX_JSON_DEPTH)
            return error_set(error, ERROR_INVALID, "the JSON nests more than %d levels deep",
                             MAX_JSON_DEPTH);
        if (*values > MAX_JSON_VALUES)
            return error_set(error, ERROR_TOO_LARGE,
                             "the JSON holds more than %d values; send it in parts",
                             MAX_JSON_VALUES);
    }
    return true;
}

json_t *parse_json(const char *text, size_t length, size_t *values, Error *error) {
    if (!check_shape(text, length, values, error))
        return NULL;
    json_error_t fault;
    json_t *json = json_loadb(text, length, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &fault);
    if (json)
        return json;
    bool nul = json_error_code(&fault) == json_error_null_character;
    bool overflow = json_error_code(&fault) == json_error_numeric_overflow;
    error_set(error, ERROR_INVALID, "malformed JSON at line %d, column %d: %s%s", fault.line,
              fault.column, nul ? "text may not hold \\u0000" : fault.text,
              overflow ? "; send a long id as text" : "");
    return NULL;
}
