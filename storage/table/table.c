#include "storage/table/table.h"

#include <string.h>

#include "storage/table/format.h"

static const Format *format_of(const char *start) {
    start += strspn(start, " \t\r\n");
    if (JSON_FORMAT.matches(start))
        return &JSON_FORMAT;
    return NTRIPLES_FORMAT.matches(start) ? &NTRIPLES_FORMAT : &DELIMITED_FORMAT;
}

Table *table_open(int fd, const TableOptions *options, Error *error) {
    g_autoptr(Table) probe = g_new(Table, 1);
    *probe = (Table){.fd = fd,
                     .options = *options,
                     .layout.names = g_ptr_array_new_with_free_func(g_free),
                     .source = source_open(fd, options->encoding, error)};
    if (!probe->source)
        return NULL;
    if (g_regex_match_simple("^--\\S+\r\nContent-Disposition: form-data",
                             source_peek(probe->source), G_REGEX_CASELESS | G_REGEX_RAW, 0)) {
        error_set(
            error, ERROR_INVALID,
            "this is a multipart form; send the file itself, as curl --data-binary @FILE does");
        return NULL;
    }
    probe->layout.format = format_of(source_peek(probe->source));
    probe->layout.format_name = probe->layout.format->name;
    if (!probe->layout.format->survey(probe, error))
        return NULL;
    if (probe->layout.names->len == 0)
        error_set(error, ERROR_INVALID, "the file is empty");
    else if (probe->layout.names->len > MAX_COLUMNS)
        error_set(error, ERROR_TOO_LARGE, "the file has over %d columns", MAX_COLUMNS);
    else
        return table_reopen(probe, error);
    return NULL;
}

Table *table_reopen(const Table *table, Error *error) {
    g_autoptr(Table) cursor = g_new(Table, 1);
    *cursor = (Table){.layout = table->layout,
                      .n_columns = table->layout.names->len,
                      .fd = table->fd,
                      .options = table->options,
                      .source = source_open(table->fd, table->options.encoding, error)};
    g_ptr_array_ref(cursor->layout.names);
    if (!cursor->source)
        return NULL;
    cursor->parser = cursor->layout.format->new_parser(cursor);
    char *line;
    size_t length;
    for (uint64_t i = 0; i < cursor->layout.skip_lines; i++)
        if (source_line(cursor->source, &line, &length, error) == READ_FAILED)
            return NULL;
    return g_steal_pointer(&cursor);
}

void table_close(Table *table) {
    if (table->parser)
        table->layout.format->free_parser(table->parser);
    if (table->source)
        source_close(table->source);
    g_ptr_array_unref(table->layout.names);
    g_free(table);
}

Reading table_next(Table *table, Error *error) {
    return table->layout.format->next(table, error);
}

Reading table_next_line(Table *table, char **line, Error *error) {
    for (;;) {
        size_t length;
        Reading reading = source_line(table->source, line, &length, error);
        table->line = source_lines(table->source);
        if (reading != READ_OK || *g_strchug(*line))
            return reading;
    }
}

bool table_at_totals(const Table *table) {
    Cell first = table->cells[0];
    return !first.quoted && table->n_columns > 1 && source_finished(table->source) &&
           g_regex_match_simple("^(grand )?totals?:?$", first.text, G_REGEX_CASELESS, 0);
}

bool table_looks_like_formula(const char *text) {
    text += strspn(text, "'");
    return *text && strchr("=+-@\t\r\n", *text);
}
