#include "server/commands/import_report.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>

#include "server/jobs/record.h"
#include "storage/import/options.h"

static gboolean spell_as_flag(const GMatchInfo *match, GString *result, void *data G_GNUC_UNUSED) {
    g_autofree char *whole = g_match_info_fetch(match, 0);
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_autofree char *value = g_match_info_fetch(match, 2);
    for (const ImportOption *option = IMPORT_OPTIONS; option < IMPORT_OPTIONS + N_IMPORT_OPTIONS;
         option++)
        if (strcmp(option->name, name) == 0) {
            g_string_append_printf(result, "--%s%s", g_strdelimit(name, "_", '-'),
                                   option->argument ? value : "");
            return FALSE;
        }
    g_string_append(result, whole);
    return FALSE;
}

char *import_message_with_flags(const char *message) {
    g_autoptr(GRegex) option = g_regex_new("(?<= )([a-z_]+)(=(?:true)?)", 0, 0, NULL);
    return g_regex_replace_eval(option, message, -1, 0, 0, spell_as_flag, NULL, NULL);
}

// Lines hold text from the file, which must not steer the terminal.
G_GNUC_PRINTF(1, 2) static void print_line(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    for (char *byte = line; *byte; byte++)
        if (g_ascii_iscntrl(*byte))
            *byte = ' ';
    puts(g_strchomp(line));
}

// A column with no name is known by its first cell.
static const char *heading(const json_t *column) {
    const char *sample = json_string_value(json_array_get(json_object_get(column, "samples"), 0));
    return *record_text(column, "name") || !sample ? record_text(column, "name") : sample;
}

static int name_width(const json_t *column) {
    return (int)MIN(g_utf8_strlen(heading(column), -1), 40);
}

static void print_columns(const json_t *columns) {
    size_t i;
    json_t *column;
    int width = 0, n_empty = 0;
    json_array_foreach(columns, i, column) {
        if (strcmp(record_text(column, "note"), "empty") != 0)
            width = MAX(width, name_width(column));
    }
    print_line("Columns:");
    json_array_foreach(columns, i, column) {
        const char *attribute = record_text(column, "attribute"),
                   *note = record_text(column, "note");
        if (strcmp(note, "empty") == 0)
            n_empty++;
        else
            print_line("  %2zu %s%*s  %s%s%s%s%s%s", i + 1, heading(column),
                       width - name_width(column), "", record_text(column, "read_as"),
                       *attribute ? " " : "", attribute, *note ? " (" : "", note, *note ? ")" : "");
    }
    if (n_empty > 0)
        print_line("  and %d empty", n_empty);
}

static void print_types(const json_t *types) {
    if (json_array_size(types) > 0)
        print_line("Event types:");
    size_t i;
    json_t *type;
    json_array_foreach(types, i, type) {
        const char *name = record_text(type, "type"), *meaning = record_text(type, "counts_as");
        print_line("  %s: %lld rows, counted as %s", *name ? name : "none",
                   record_integer(type, "rows"),
                   strcmp(meaning, "rating") == 0 ? "interest, or as unwanted below half the scale"
                                                  : meaning);
    }
}

static void print_skips(const json_t *skips) {
    if (json_array_size(skips) > 0)
        print_line("Skipped:");
    size_t i;
    json_t *skip;
    json_array_foreach(skips, i, skip) {
        const json_t *lines = json_object_get(skip, "lines");
        g_autoptr(GString) where = g_string_new("");
        for (size_t j = 0; j < json_array_size(lines); j++)
            g_string_append_printf(where, "%s%lld", j ? ", " : ", at line ",
                                   json_integer_value(json_array_get(lines, j)));
        if (where->len && record_integer(skip, "rows") > (long long)json_array_size(lines))
            g_string_append(where, ", ...");
        print_line("  %s: %lld%s", record_text(skip, "reason"), record_integer(skip, "rows"),
                   where->str);
        if (json_object_get(skip, "example"))
            print_line("    %s", record_text(skip, "example"));
    }
}

void import_report_print(const json_t *report) {
    g_autoptr(GString) summary = g_string_new("Dry run, nothing stored");
    if (!record_flag(report, "dry_run"))
        g_string_printf(summary, "Import %lld", record_integer(report, "import"));
    g_string_append_printf(summary, ": %lld rows, %lld %s added", record_integer(report, "rows"),
                           record_integer(report, "added"), record_text(report, "kind"));
    const char *const others[] = {"changed", "repeated", "removed", "skipped"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (record_integer(report, others[i]) > 0)
            g_string_append_printf(summary, ", %lld %s", record_integer(report, others[i]),
                                   others[i]);
    print_line("%s", summary->str);

    print_columns(json_object_get(report, "columns"));
    print_types(json_object_get(report, "types"));
    print_skips(json_object_get(report, "skips"));
    const json_t *coverage = json_object_get(report, "coverage");
    long long covered = record_integer(coverage, "items_in_graph");
    bool wants_items = covered == 0 && strcmp(record_text(report, "kind"), "events") == 0;
    print_line("The graph covers %lld of %lld items.%s", covered, record_integer(coverage, "items"),
               wants_items ? " An import of items adds their facts." : "");
    size_t i;
    json_t *warning;
    json_array_foreach(json_object_get(report, "warnings"), i, warning) {
        g_autofree char *text = import_message_with_flags(json_string_value(warning));
        print_line("Warning: %s", text);
    }
}
