#include "core/base/error.h"

bool error_set(Error *error, ErrorKind kind, const char *format, ...) {
    // Leaves room for a cut character to grow into a replacement character.
    char raw[sizeof error->message - 4];
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);

    // Messages quote input, which may be any bytes.
    g_autofree char *text = g_utf8_make_valid(raw, -1);
    g_strlcpy(error->message, text, sizeof error->message);
    const char *end;
    g_utf8_validate(error->message, -1, &end);
    error->message[end - error->message] = '\0';
    error->kind = kind;
    return false;
}

bool error_prefix(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *prefix = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return error_set(error, error->kind, "%s%s", prefix, error->message);
}
