#include "storage/import/scan.h"

#include <inttypes.h>
#include <string.h>

enum { LINES_SHOWN = 5, SAMPLES_SHOWN = 3, SAMPLED_ROWS = 100, SAMPLE_LENGTH = 80 };
enum { ROWS_PER_PROGRESS = 4096, LONGEST_USUAL_NAME = 64, MOST_FIELDS_BY_PLACE = 4 };

static bool is_number(const char *text, guint64 *number) {
    return g_ascii_string_to_unsigned(text, 10, 1, G_MAXUINT, number, NULL);
}

static bool knows_name(const char *name, const void *context) {
    const ImportOptions *options = context;
    for (RowField field = 0; field < FIELD_COUNT; field++) {
        const char *asked = options->fields[field];
        if (asked && !is_number(asked, NULL) && names_match(name, asked))
            return true;
    }
    // Single letters name the columns of some graphs, and are ids in many.
    if (strlen(name) < 2 || strlen(name) > LONGEST_USUAL_NAME || text_is_number(name))
        return false;
    for (RowField field = 0; field < FIELD_COUNT; field++)
        if (field != FIELD_STATUS && import_takes(options->kind, &IMPORT_OPTIONS[field]) &&
            name_rank(name, field))
            return true;
    if (options->kind != IMPORT_ITEMS)
        return false;
    for (Sense sense = FIELD_COUNT; sense < NAME_COUNT; sense++)
        if (name_rank(name, sense))
            return true;
    return name_declared_role(name) != AS_UNDECIDED;
}

Scan *scan_open(int fd, const ImportOptions *options, ImportWatcher watcher, Error *error) {
    TableOptions how = {.separator = options->separator,
                        .encoding = options->encoding,
                        .header = options->header,
                        .may_use_spaces = options->kind != IMPORT_ITEMS,
                        .splits_orders = options->kind == IMPORT_EVENTS,
                        .knows = knows_name,
                        .context = options};
    Table *table = table_open(fd, &how, error);
    if (!table)
        return NULL;
    Scan *scan = g_new(Scan, 1);
    *scan = (Scan){.options = options,
                   .watcher = watcher,
                   .table = table,
                   .columns = g_new(Column, table->n_columns),
                   .readings = json_array(),
                   .skips = json_array(),
                   .types = json_array(),
                   .warnings = json_array()};
    for (size_t i = 0; i < table->n_columns; i++) {
        scan->columns[i] = (Column){.table = table,
                                    .position = i,
                                    .time_format = options->time_format,
                                    .decimal = options->decimal};
        json_array_append_new(scan->readings, json_pack("{si ss ss s[]}", "number", (int)i + 1,
                                                        "name", table_name(table, i), "read_as",
                                                        COLUMN_ROLES[AS_IGNORED], "samples"));
    }
    if (table->layout.lines_above > 0)
        scan_warn(scan, "line %" PRIu64 " is taken as the header, and what is above it is left out",
                  table->layout.lines_above + 1);
    return scan;
}

void scan_close(Scan *scan) {
    table_close(scan->table);
    g_free(scan->columns);
    json_decref(scan->readings);
    json_decref(scan->skips);
    json_decref(scan->types);
    json_decref(scan->warnings);
    g_free(scan);
}

// ---- Finding columns

bool scan_list_columns(const Scan *scan, Error *error) {
    g_autoptr(GString) list = g_string_new(error->message);
    if (!scan->table->layout.has_header)
        return error_set(error, ERROR_INVALID, "%s. The file has %zu column(s) and no header",
                         list->str, scan->table->n_columns);
    g_string_append(list, ". The columns are");
    for (size_t i = 0; i < scan->table->n_columns; i++)
        g_string_append_printf(list, "%s \"%s\"", i ? "," : "", table_name(scan->table, i));
    return error_set(error, ERROR_INVALID, "%s", list->str);
}

Column *scan_column_called(const Scan *scan, const char *name, Error *error) {
    size_t n_columns = scan->table->n_columns;
    guint64 number;
    if (is_number(name, &number) && number <= n_columns)
        return &scan->columns[number - 1];
    for (int loosely = 0; loosely < 2; loosely++) {
        size_t count = 0, last = 0;
        for (size_t i = 0; i < n_columns; i++)
            if (loosely ? names_match(table_name(scan->table, i), name)
                        : strcmp(table_name(scan->table, i), name) == 0) {
                count++;
                last = i;
            }
        if (count == 1)
            return &scan->columns[last];
        if (count > 1) {
            error_set(error, ERROR_INVALID, "%zu columns are called \"%s\"; give a number", count,
                      name);
            return NULL;
        }
    }
    error_set(error, ERROR_INVALID, "there is no column \"%.60s\"", name);
    scan_list_columns(scan, error);
    return NULL;
}

Column *scan_best_column(const Scan *scan, Sense sense, Column **rival) {
    Column *best = NULL;
    int best_rank = 0;
    *rival = NULL;
    for (Column *column = scan->columns; column < scan->columns + scan->table->n_columns;
         column++) {
        if (scan_is_claimed(scan, column) || name_declared_role(column_name(column)))
            continue;
        int rank = 2 * name_rank(column_name(column), sense);
        if (sense == FIELD_ITEM && column_may_number_lines(column))
            rank--; // so that it loses a tie
        if (rank > best_rank) {
            best = column;
            best_rank = rank;
            *rival = NULL;
        } else if (rank == best_rank && best) {
            *rival = column;
        }
    }
    return best;
}

static bool claim_asked(Scan *scan, RowField field, Column **found, Error *error) {
    const char *asked = scan->options->fields[field];
    if (!asked || strcmp(asked, "none") == 0)
        return true;
    *found = scan_column_called(scan, asked, error);
    if (!*found)
        return error_prefix(error, "%s: ", field_name(field));
    if (scan_is_claimed(scan, *found))
        return error_set(error, ERROR_INVALID, "%s: another option names column %zu too",
                         field_name(field), (*found)->position + 1);
    scan_claim(scan, *found, field_name(field));
    return true;
}

static bool claim_usual(Scan *scan, RowField field, size_t place, Column **found, Error *error) {
    const char *name = field_name(field);
    Column *rival = NULL;
    if (scan->table->layout.has_header)
        *found = scan_best_column(
            scan, scan->options->kind == IMPORT_ITEMS ? NAME_CATALOGUE_ID : (Sense)field, &rival);
    // A first column that is no field shows that the file has an order of its own.
    else if (place < scan->table->n_columns && !scan_is_claimed(scan, &scan->columns[place]) &&
             (place == 0 || scan_is_claimed(scan, scan->columns)))
        *found = &scan->columns[place];
    if (rival) {
        error_set(error, ERROR_INVALID,
                  "both \"%s\" and \"%s\" could be the %s; choose with %s=NAME",
                  column_name(*found), column_name(rival), name, name);
        return scan_list_columns(scan, error);
    }
    if (*found)
        scan_claim(scan, *found, name);
    return true;
}

// With columns given by number, a familiar word elsewhere in the first row proves no header.
static bool header_is_certain(const Scan *scan, const RowField *fields, size_t n_required,
                              Column *const *found) {
    if (scan->options->header != HEADER_EXPECTED || !*scan->table->layout.separator)
        return true;
    for (size_t i = 0; i < n_required; i++) {
        const char *asked = scan->options->fields[fields[i]];
        if (!asked || !is_number(asked, NULL) ||
            (fields[i] != FIELD_RELATION &&
             knows_name(column_name(found[fields[i]]), scan->options)))
            return true;
    }
    return false;
}

static bool refuse_missing(const Scan *scan, RowField field, Error *error) {
    Column *rival;
    bool describes_items = field == FIELD_USER && scan_best_column(scan, NAME_TITLE, &rival);
    bool may_be_data = scan->table->layout.has_header && *scan->table->layout.separator;
    error_set(error, ERROR_INVALID, "found no column for the %s; %sname it with %s=NAME",
              field_name(field),
              describes_items ? "if the file describes items, import it as items, or else "
              : may_be_data   ? "if the first row is data, pass header=false, or else "
                              : "",
              field_name(field));
    return scan_list_columns(scan, error);
}

bool scan_find_fields(Scan *scan, const RowField *fields, size_t n_fields, size_t n_required,
                      Column *found[FIELD_COUNT], Error *error) {
    for (size_t i = 0; i < n_fields; i++)
        if (!claim_asked(scan, fields[i], &found[fields[i]], error))
            return false;
    for (size_t i = 0; i < n_fields; i++) {
        RowField field = fields[i];
        size_t place = i < MOST_FIELDS_BY_PLACE ? i : SIZE_MAX;
        if (!scan->options->fields[field] && !claim_usual(scan, field, place, &found[field], error))
            return false;
        if (i < n_required && !found[field])
            return refuse_missing(scan, field, error);
    }
    if (header_is_certain(scan, fields, n_required, found))
        return true;
    error_set(error, ERROR_INVALID,
              "the first row may be a header or data; pass header=true or header=false");
    return scan_list_columns(scan, error);
}

void scan_describe(Scan *scan, const Column *column, const char *key, const char *text) {
    json_object_set_new(json_array_get(scan->readings, column->position), key, json_string(text));
}

void scan_claim(Scan *scan, const Column *column, const char *read_as) {
    scan_describe(scan, column, "read_as", read_as);
}

bool scan_is_claimed(const Scan *scan, const Column *column) {
    json_t *read_as = json_object_get(json_array_get(scan->readings, column->position), "read_as");
    return strcmp(json_string_value(read_as), COLUMN_ROLES[AS_IGNORED]) != 0;
}

// ---- Reading rows

static json_t *count_skips(Scan *scan, const char *reason, uint64_t rows) {
    scan->skipped += rows;
    size_t i;
    json_t *skip;
    json_array_foreach(scan->skips, i, skip) {
        json_t *count = json_object_get(skip, "rows");
        if (strcmp(json_string_value(json_object_get(skip, "reason")), reason) == 0) {
            json_integer_set(count, json_integer_value(count) + (json_int_t)rows);
            return skip;
        }
    }
    skip = json_pack("{ss sI s[]}", "reason", reason, "rows", (json_int_t)rows, "lines");
    json_array_append_new(scan->skips, skip);
    return skip;
}

void scan_count_skips(Scan *scan, const char *reason, uint64_t rows) {
    if (rows > 0)
        count_skips(scan, reason, rows);
}

static json_t *skip_row(Scan *scan, const char *reason) {
    json_t *skip = count_skips(scan, reason, 1), *lines = json_object_get(skip, "lines");
    if (json_array_size(lines) < LINES_SHOWN)
        json_array_append_new(lines, json_integer((json_int_t)scan->table->line));
    return skip;
}

Reading scan_skip(Scan *scan, const char *reason) {
    skip_row(scan, reason);
    return READ_NOTHING;
}

Reading scan_cell_outcome(const Column *column, Reading reading, Error *error) {
    if (reading >= READ_BAD && *column_name(column))
        error_prefix(error, "column \"%.60s\": ", column_name(column));
    else if (reading >= READ_BAD)
        error_prefix(error, "column %zu: ", column->position + 1);
    return reading;
}

Reading scan_id(Scan *scan, Column *column, RowField field, char room[ID_ROOM], const char **id,
                Error *error) {
    Reading reading = column_id(column, column_cell(column), room, id, error);
    if (reading != READ_NOTHING)
        return scan_cell_outcome(column, reading, error);
    g_autofree char *reason = g_strconcat("no ", field_name(field), NULL);
    return scan_skip(scan, reason);
}

static void take_samples(Scan *scan) {
    for (size_t i = 0; i < scan->table->n_columns; i++) {
        json_t *samples = json_object_get(json_array_get(scan->readings, i), "samples");
        const char *text = scan->table->cells[i].text;
        if (!*text || json_array_size(samples) == SAMPLES_SHOWN)
            continue;
        glong length = MIN(g_utf8_strlen(text, -1), SAMPLE_LENGTH);
        json_array_append_new(samples,
                              json_stringn(text, g_utf8_offset_to_pointer(text, length) - text));
    }
}

const char *scan_sample(const Scan *scan, const Column *column) {
    json_t *samples = json_object_get(json_array_get(scan->readings, column->position), "samples");
    return json_string_value(json_array_get(samples, 0));
}

static bool handle_bad_row(Scan *scan, Error *error) {
    error_prefix(error, "line %" PRIu64 ": ", scan->table->line);
    if (!scan->options->skip_bad_rows) {
        g_autofree char *cause = g_strdup(error->message);
        bool wrong_order = scan->rows == 0 && !scan->table->layout.has_header &&
                           scan->options->kind == IMPORT_EVENTS;
        return error_set(error, error->kind, "%s. Nothing was imported; %s", cause,
                         wrong_order ? "columns with no header are taken as user, item, value and "
                                       "time, unless numbered as in user=2 item=3 time=5"
                                     : "skip_bad_rows=true leaves such rows out");
    }
    json_t *skip = skip_row(scan, "unreadable");
    if (!json_object_get(skip, "example"))
        json_object_set_new(skip, "example", json_string(error->message));
    return true;
}

bool scan_rows(Scan *scan, RowReader read_row, void *context, Error *error) {
    for (Reading reading; (reading = table_next(scan->table, error)) != READ_NOTHING;) {
        if (reading == READ_OK && scan->rows < SAMPLED_ROWS)
            take_samples(scan);
        if (reading == READ_OK)
            reading = table_at_totals(scan->table) ? scan_skip(scan, "totals")
                                                   : read_row(scan, context, error);
        if (reading == READ_FAILED || (reading == READ_BAD && !handle_bad_row(scan, error)) ||
            !scan_progress(scan, "reading", scan->table, ++scan->rows, error))
            return false;
    }
    for (size_t i = 0; i < scan->table->n_columns; i++) {
        g_autofree char *note = column_note(&scan->columns[i]);
        if (note)
            scan_describe(scan, &scan->columns[i], "note", note);
    }
    return true;
}

bool scan_progress(const Scan *scan, const char *stage, const Table *cursor, uint64_t rows,
                   Error *error) {
    return rows % ROWS_PER_PROGRESS != 0 || !scan->watcher.call ||
           scan->watcher.call(scan->watcher.context, stage, rows, source_progress(cursor->source),
                              error);
}

void scan_warn(Scan *scan, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(scan->warnings, json_vsprintf(format, arguments));
    va_end(arguments);
}
