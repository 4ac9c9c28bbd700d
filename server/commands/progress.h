// Progress on standard error: a bar that redraws itself on a terminal, and otherwise a plain line
// every few seconds. Quick work shows nothing. For one thread at a time.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// Zero-initialised, it is ready.
typedef struct {
    int64_t started, drawn; // on the monotonic clock
    bool visible;
} ProgressBar;

// Cheap enough to call often. `fraction` is negative when the total is unknown.
void progress_show(ProgressBar *bar, double fraction, const char *format, ...) G_GNUC_PRINTF(3, 4);

// Takes the bar off the screen. Call it before printing anything else.
void progress_clear(ProgressBar *bar);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProgressBar, progress_clear)
