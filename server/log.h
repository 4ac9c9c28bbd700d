// One JSON line on standard error for each event, from any thread. Never log a key, a token, a
// user's id or a history.
//
//     log_info("job finished", "{s:I, s:f}", "job", (json_int_t)id, "seconds", seconds);
//
// The fields are a json_pack format and its arguments, or NULL for none. Lower layers, which cannot
// include this file, use g_message and g_warning, and those come out in the same form.
#pragma once

void log_event(const char *level, const char *message, const char *fields, ...);
#define log_info(...) log_event("info", __VA_ARGS__)
#define log_warning(...) log_event("warning", __VA_ARGS__)
#define log_error(...) log_event("error", __VA_ARGS__)

// Sends GLib's messages to this log.
void log_capture_glib(void);
