#include "core/learn/watch.h"

#include <math.h>

void watch_report(Watch *watch, Progress progress) {
    if (watch->report)
        watch->report(watch->context, &progress);
}

void watch_note(Watch *watch, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (watch->notes[0])
        g_strlcat(watch->notes, " ", sizeof watch->notes);
    g_strlcat(watch->notes, note, sizeof watch->notes);
}

bool watch_continue(const Watch *watch, Error *error) {
    return !watch->cancelled || error_set(error, ERROR_CANCELLED, "the job was cancelled");
}

double watch_seconds_left(const Watch *watch) {
    if (!watch->deadline)
        return INFINITY;
    return (double)(watch->deadline - g_get_monotonic_time()) / SECOND;
}

bool watch_time_is_up(Watch *watch, double reserve) {
    bool up = watch_seconds_left(watch) < reserve;
    watch->ran_out_of_time |= up;
    return up;
}
