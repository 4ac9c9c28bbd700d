#include "server/commands/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "core/base/types.h"

enum { BAR_WIDTH = 24, TEXT_WIDTH = 40 }; // with the figures, a line fits 80 columns

static const char CLEAR_LINE[] = "\r\033[K";

void progress_show(ProgressBar *bar, double fraction, const char *format, ...) {
    int64_t now = g_get_monotonic_time();
    if (!bar->started)
        bar->started = bar->drawn = now;
    if (now - bar->drawn < SECOND / 10)
        return;
    bool terminal = isatty(STDERR_FILENO);
    if (!terminal && now - bar->drawn < 5 * SECOND)
        return;
    bar->drawn = now;
    bar->visible = terminal;

    g_autoptr(GString) line = g_string_new(terminal ? CLEAR_LINE : "");
    if (fraction >= 0) {
        fraction = MIN(fraction, 1);
        for (int i = 0; terminal && i < BAR_WIDTH; i++)
            g_string_append(line, i < fraction * BAR_WIDTH ? "█" : "░");
        g_string_append_printf(line, "%4.0f%%  ", 100 * fraction);
    }
    int seconds = (int)((now - bar->started) / SECOND);
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s%d:%02d  %.*s%s", line->str, seconds / 60, seconds % 60,
            terminal ? TEXT_WIDTH : G_MAXINT, text, terminal ? "" : "\n");
}

void progress_clear(ProgressBar *bar) {
    if (bar->visible)
        fputs(CLEAR_LINE, stderr);
    bar->visible = false;
}
