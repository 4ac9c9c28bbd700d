// CSV and its relatives. The separator and the header are found by reading the first rows with
// each usual separator: the one under which most column names are known wins, and failing that the
// one that gives most rows the same width.
#include <inttypes.h>
#include <string.h>

#include "storage/table/format.h"
#include "storage/table/splitter.h"

enum { SAMPLE_ROWS = 50 };

// Ties go to the earlier, which is less likely to be part of the text.
static const char *const SEPARATORS[] = {"\t", "::", ";", ",", "|"};

typedef struct {
    const char *separator;
    uint64_t header_line;   // of the likeliest header, or else of the first row
    size_t known;           // names in that row
    bool settled;           // that row is a full one, so none below it can be the header
    size_t widest;          // the most cells with text in a row so far
    size_t rows, even_rows; // the latter have the commonest width above 1
    uint64_t fault_line;    // of the first unreadable row; 0 when there is none
    Error fault;
} Sample;

static void find_header(Sample *sample, const Splitter *row, const TableOptions *options) {
    if (sample->settled)
        return;
    size_t known = 0, filled = 0;
    for (size_t i = 0; i < row->count; i++) {
        filled += *row->cells[i].text != '\0';
        known += options->header != HEADER_ABSENT &&
                 options->knows(row->cells[i].text, options->context);
    }
    // One familiar word in a row that is no wider than those above it is data.
    if (sample->rows == 0 || (known > sample->known && (known > 1 || filled > sample->widest))) {
        sample->header_line = row->line;
        sample->known = known;
        sample->settled = (known > 0 || options->header == HEADER_PRESENT) && filled > 2 &&
                          filled + 1 >= row->count;
    }
    sample->widest = MAX(sample->widest, filled);
}

static Sample take_sample(const Table *table, const char *separator) {
    Sample sample = {.separator = separator};
    g_autoptr(TextSource) source = source_open(table->fd, table->options.encoding, &sample.fault);
    g_autoptr(Splitter) row = splitter_new(separator);
    uint8_t rows_of_width[G_N_ELEMENTS(row->cells) + 1] = {0};

    for (int i = 0; source && i < SAMPLE_ROWS; i++) {
        Error error;
        Reading reading = splitter_next(row, source, &error);
        if (reading >= READ_BAD && !sample.fault_line) {
            if (reading == READ_BAD)
                error_prefix(&error, "line %" PRIu64 ": ", row->line);
            sample.fault = error;
            sample.fault_line = MAX(row->line, 1);
        }
        if (reading == READ_NOTHING || reading == READ_FAILED)
            break;
        if (reading == READ_BAD || g_str_has_prefix(row->cells[0].text, "sep="))
            continue;
        find_header(&sample, row, &table->options);
        sample.rows++;
        if (row->count > 1 && ++rows_of_width[row->count] > sample.even_rows)
            sample.even_rows = rows_of_width[row->count];
    }
    return sample;
}

static bool is_better(const Sample *sample, const Sample *other) {
    return sample->known != other->known ? sample->known > other->known
                                         : sample->even_rows > other->even_rows;
}

static Sample best_sample(const Table *table) {
    if (table->options.separator)
        return take_sample(table, table->options.separator);
    Sample best = take_sample(table, ",");
    for (size_t i = G_N_ELEMENTS(SEPARATORS); i-- > 0;) {
        Sample sample = take_sample(table, SEPARATORS[i]);
        bool splits = sample.known > 1 || 2 * sample.even_rows > sample.rows;
        if (splits && !is_better(&best, &sample))
            best = sample;
    }
    if (best.even_rows == 0 && table->options.may_use_spaces) {
        Sample spaces = take_sample(table, " ");
        if (spaces.rows > 0 && spaces.even_rows == spaces.rows)
            return spaces;
    }
    return best;
}

static bool refuse_header(const Splitter *row, Error *error) {
    g_autoptr(GString) cells = g_string_new("");
    for (size_t i = 0; i < row->count && cells->len < 500; i++)
        g_string_append_printf(cells, "%s\"%.60s\"", i ? ", " : "", row->cells[i].text);
    return error_set(error, ERROR_INVALID,
                     "line %" PRIu64 " holds no usual column name: %s. If it is data, pass "
                     "header=false. If it is the header, say which column is which, as in "
                     "item=NAME, or pass header=true and give their numbers",
                     row->line, cells->str);
}

static bool survey(Table *table, Error *error) {
    Layout *layout = &table->layout;
    HeaderRule rule = table->options.header;
    Sample sample = best_sample(table);
    g_strlcpy(layout->separator, sample.separator, sizeof layout->separator);
    // The header may be the very row that could not be read.
    if (sample.fault_line && (sample.rows == 0 || (rule != HEADER_ABSENT && sample.known == 0))) {
        *error = sample.fault;
        return false;
    }
    if (sample.rows == 0)
        return true;

    g_autoptr(Splitter) row = splitter_new(sample.separator);
    while (row->line < sample.header_line) {
        Reading reading = splitter_next(row, table->source, error);
        if (reading == READ_FAILED || reading == READ_NOTHING)
            return error_set(error, ERROR_CONFLICT, "the file changed while it was being read");
    }
    if (rule == HEADER_EXPECTED && row->line == 1 && !*source_line_end(table->source))
        return error_set(error, ERROR_INVALID,
                         "the file has no line break, so no rows below a header. curl -d removes "
                         "them: use --data-binary @FILE. For one row of data, pass header=false");
    if (sample.known == 0 && rule == HEADER_EXPECTED)
        return refuse_header(row, error);
    layout->has_header = sample.known > 0 || rule == HEADER_PRESENT;
    if (layout->has_header) {
        layout->lines_above = row->line - 1;
        layout->skip_lines = source_lines(table->source);
    }
    for (size_t i = 0; i < row->count; i++) {
        g_ptr_array_add(layout->names, g_strdup(layout->has_header ? row->cells[i].text : ""));
        if (*row->cells[i].text)
            layout->min_cells = i + 1;
    }
    // Some programs end each row with a separator, but not the header.
    layout->max_cells = row->count;
    if (splitter_next(row, table->source, &(Error){0}) == READ_OK)
        layout->max_cells = MAX(layout->max_cells, row->count);
    return true;
}

// Files joined end to end repeat their header.
static bool repeats_header(const Table *table) {
    for (size_t i = 0; i < table->n_columns; i++)
        if (strcmp(table->cells[i].text, table_name(table, i)) != 0)
            return false;
    return table->n_columns > 1;
}

static Reading next(Table *table, Error *error) {
    Splitter *row = table->parser;
    table->cells = row->cells;
    do {
        Reading reading = splitter_next(row, table->source, error);
        table->line = row->line;
        if (reading != READ_OK)
            return reading;
        while (row->count > table->n_columns && row->count <= table->layout.max_cells &&
               !*row->cells[row->count - 1].text)
            row->count--;
        if (row->count < table->layout.min_cells || row->count > table->n_columns)
            return read_bad(error, "the row has %zu cell(s) where the %s has %zu%s", row->count,
                            table->layout.has_header ? "header" : "first row", table->n_columns,
                            row->count > table->n_columns
                                ? "; a cell that holds the separator needs quotes"
                                : "");
        while (row->count < table->n_columns)
            row->cells[row->count++] = (Cell){"", false};
    } while (repeats_header(table));
    return READ_OK;
}

static void *new_parser(const Table *table) {
    return splitter_new(table->layout.separator);
}

static void free_parser(void *parser) {
    splitter_free(parser);
}

const Format DELIMITED_FORMAT = {"delimited", NULL, survey, new_parser, free_parser, next};
