#include "storage/table/splitter.h"

#include <inttypes.h>
#include <string.h>

Splitter *splitter_new(const char *separator) {
    Splitter *splitter = g_new0(Splitter, 1);
    splitter->separator = separator;
    splitter->separator_length = strlen(separator);
    splitter->texts = g_string_chunk_new(1024);
    csv_init(&splitter->csv, 0);
    csv_set_delim(&splitter->csv, *separator);
    csv_set_blk_size(&splitter->csv, 64 << 10);
    return splitter;
}

void splitter_free(Splitter *splitter) {
    csv_free(&splitter->csv);
    g_string_chunk_free(splitter->texts);
    g_free(splitter);
}

static void add_cell(Splitter *splitter, const char *text, bool quoted) {
    if (splitter->count < G_N_ELEMENTS(splitter->cells))
        splitter->cells[splitter->count++] = (Cell){text, quoted};
}

// A line in which quotes play no part is cut where it lies. That is most lines of large files, and
// the only way for a separator of several characters, which libcsv does not take.
static void split_in_place(Splitter *splitter, char *line, size_t length) {
    splitter->count = 0;
    for (char *start = line, *next; start; start = next) {
        char *end = splitter->separator_length == 1 ? strchr(start, *splitter->separator)
                                                    : strstr(start, splitter->separator);
        next = end ? end + splitter->separator_length : NULL;
        if (!end)
            end = line + length;
        while (start < end && g_ascii_isspace(*start))
            start++;
        while (start < end && g_ascii_isspace(end[-1]))
            end--;
        *end = '\0';
        add_cell(splitter, start, false);
    }
}

static void on_cell(void *bytes, size_t length, void *data) {
    Splitter *splitter = data;
    char *text = g_string_chunk_insert_len(splitter->texts, bytes, (gssize)length);
    // ="007" is how some programs make a spreadsheet keep the zeros.
    if (g_str_has_prefix(text, "=\"") && strchr(text + 2, '"') == text + length - 1) {
        text[length - 1] = '\0';
        add_cell(splitter, text + 2, true);
        return;
    }
    bool guarded = splitter->quoted && *text == '\'' && table_looks_like_formula(text);
    add_cell(splitter, text + guarded, splitter->quoted);
}

static void on_row(int terminator G_GNUC_UNUSED, void *data) {
    ((Splitter *)data)->row_ended = true;
}

static bool feed(Splitter *splitter, const char *bytes, size_t length) {
    return csv_parse(&splitter->csv, bytes, length, on_cell, on_row, splitter) == length;
}

// libcsv gets the line from one separator to the next, because only between calls does it show
// whether a cell is quoted. Quoted cells are read strictly, so that a stray quote cannot swallow
// rows. Others are not, since sizes in inches are common.
static bool feed_line(Splitter *splitter, const char *line, const char *line_end) {
    for (;;) {
        const char *end = strchrnul(line, *splitter->separator);
        bool strict = splitter->csv.quoted || line[strspn(line, " ")] == '"';
        csv_set_opts(&splitter->csv, strict ? CSV_STRICT : 0);
        if (!feed(splitter, line, end - line))
            return false;
        splitter->quoted = splitter->csv.quoted;
        if (!*end)
            return *line_end ? feed(splitter, line_end, strlen(line_end)) : feed(splitter, "\n", 1);
        if (!feed(splitter, end, 1))
            return false;
        line = end + 1;
    }
}

static Reading split_quoted(Splitter *splitter, TextSource *source, char *line, size_t length,
                            Error *error) {
    csv_fini(&splitter->csv, NULL, NULL, NULL); // forgets what a bad row left behind
    g_string_chunk_clear(splitter->texts);
    splitter->count = 0;
    splitter->row_ended = false;
    for (size_t total = length; feed_line(splitter, line, source_line_end(source));) {
        if (splitter->row_ended)
            return READ_OK;
        Reading reading = source_line(source, &line, &length, error);
        if (reading == READ_BAD || reading == READ_FAILED) {
            if (reading == READ_BAD) // the rest of the cell would be taken for rows
                error_prefix(error, "line %" PRIu64 ": ", source_lines(source));
            return READ_FAILED;
        }
        if (reading == READ_NOTHING || (total += length + 1) > MAX_ROW_BYTES)
            return read_failed(error,
                               "line %" PRIu64 ": a quote opens here and is not closed, or the "
                               "row is longer than %d MiB",
                               splitter->line, MAX_ROW_BYTES >> 20);
    }
    if (source_lines(source) > splitter->line)
        return read_failed(error,
                           "line %" PRIu64 ": a quote opens here and is not properly closed "
                           "by line %" PRIu64,
                           splitter->line, source_lines(source));
    if (*splitter->separator != '\t')
        return read_bad(error, "a quote inside a quoted cell must be doubled");
    split_in_place(splitter, line, length); // databases write tabs with no quoting at all
    return READ_OK;
}

Reading splitter_next(Splitter *splitter, TextSource *source, Error *error) {
    for (;;) {
        char *line;
        size_t length;
        Reading reading = source_line(source, &line, &length, error);
        splitter->line = source_lines(source);
        if (reading != READ_OK)
            return reading;
        if (splitter->separator_length > 1 || !memchr(line, '"', length))
            split_in_place(splitter, line, length);
        else if ((reading = split_quoted(splitter, source, line, length, error)) != READ_OK)
            return reading;
        for (size_t i = 0; i < splitter->count; i++)
            if (*splitter->cells[i].text)
                return READ_OK;
    }
}
