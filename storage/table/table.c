#include "storage/table/table.h"

#include <string.h>

#include "storage/table/format.h"

// Delimited text matches anything, so it comes last.
static const Format *const FORMATS[] = {&JSON_FORMAT, &NTRIPLES_FORMAT, &DELIMITED_FORMAT};

Table *table_open(int fd, const TableOptions *options, Error *error) {
    g_autoptr(Table) probe = g_new(Table, 1);
    *probe = (Table){.fd = fd,
                     .options = *options,
                     .layout.names = g_ptr_array_new_with_free_func(g_free),
                     .source = source_open(fd, options->encoding, error)};
    if (!probe->source)
        return NULL;
    const char *start = source_peek(probe->source);
    start += strspn(start, " \t\r\n");
    const Format *const *format = FORMATS;
    while (!(*format)->matches(start))
        format++;
    probe->layout.format = *format;
    probe->layout.format_name = (*format)->name;
    if (!(*format)->survey(probe, error))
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

bool table_at_totals(const Table *table) {
    Cell first = table->cells[0];
    return !first.quoted && table->n_columns > 1 && source_finished(table->source) &&
           g_regex_match_simple("^(grand )?totals?:?$", first.text, G_REGEX_CASELESS, 0);
}

bool table_looks_like_formula(const char *text) {
    text += strspn(text, "'");
    return *text && strchr("=+-@\t\r\n", *text);
}
