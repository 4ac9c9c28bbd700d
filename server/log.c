#include "server/log.h"

#include <jansson.h>
#include <stdio.h>

#include <glib.h>

#include "core/base/times.h"

void log_event(const char *level, const char *message, const char *fields, ...) {
    char now[TIME_TEXT_SIZE];
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    json_auto_t *event = json_pack("{s:s, s:s, s:s}", "time", time_format(g_get_real_time(), now),
                                   "level", level, "message", valid);
    if (fields) {
        va_list arguments;
        va_start(arguments, fields);
        json_object_update_new(event, json_vpack_ex(NULL, 0, fields, arguments));
        va_end(arguments);
    }
    g_autofree char *line = json_dumps(event, JSON_COMPACT | JSON_REAL_PRECISION(6));
    fprintf(stderr, "%s\n", line);
}

static void log_from_glib(const char *domain G_GNUC_UNUSED, GLogLevelFlags flags,
                          const char *message, void *context G_GNUC_UNUSED) {
    if (flags & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL))
        log_error(message, NULL);
    else if (flags & G_LOG_LEVEL_WARNING)
        log_warning(message, NULL);
    else if (!(flags & G_LOG_LEVEL_DEBUG))
        log_info(message, NULL);
}

void log_capture_glib(void) {
    g_log_set_default_handler(log_from_glib, NULL);
}
