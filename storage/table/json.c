// JSON Lines, or one array of objects, read an object at a time. Every key in the file is a column.
// Nested keys are joined with dots, and an array stays JSON text in its cell, unless it holds
// the lines of an order: then each line is a row, with its keys in the place of the array.
#include <inttypes.h>
#include <string.h>

#include "storage/table/format.h"

enum { LOAD_FLAGS = JSON_REJECT_DUPLICATES };

typedef struct {
    bool is_array, array_closed;
    json_t *row;
    json_t *positions; // of the columns, by name
    GPtrArray *names;  // gains the keys that are new
    GStringChunk *texts;
    Cell cells[MAX_COLUMNS + 1];

    bool splits_orders;
    json_t *lines; // within `row`, or NULL
    size_t next_line;
    const char *lines_prefix;
    Cell order_cells[MAX_COLUMNS + 1]; // what all the lines share
} Parser;

// A comment or a code fence above is a bad row of JSON, not a sign of CSV.
static bool matches(const char *start) {
    return g_regex_match_simple("^([#/`].*\\R\\s*)*+(\\[\\s*)?{\\s*(\"|}|$)|^\\[\\s*]", start,
                                G_REGEX_RAW, 0);
}

static void *new_parser(const Table *table) {
    Parser *parser = g_new0(Parser, 1);
    const char *start = source_peek(table->source);
    parser->is_array = start[strspn(start, " \t\r\n")] == '[';
    parser->splits_orders = table->options.splits_orders;
    parser->names = table->layout.names;
    parser->positions = json_object();
    for (guint i = 0; i < parser->names->len; i++)
        json_object_set_new(parser->positions, table_name(table, i), json_integer(i));
    parser->texts = g_string_chunk_new(1024);
    return parser;
}

static void free_parser(void *data) {
    Parser *parser = data;
    json_decref(parser->row);
    json_decref(parser->positions);
    g_string_chunk_free(parser->texts);
    g_free(parser);
}

static Reading load_line(Table *table, Parser *parser, Error *error) {
    char *line;
    Reading reading = table_next_line(table, &line, error);
    if (reading != READ_OK)
        return reading;
    if (strcmp(line, "{") == 0)
        return read_bad(error, "an object spans several lines; write one on each line, or one "
                               "array of them, as jq -c '.KEY[]' does for a list under a key");
    json_error_t fault;
    parser->row = json_loads(line, LOAD_FLAGS, &fault);
    if (!json_is_object(parser->row))
        return read_bad(error, "each line must hold one whole JSON object%s%s",
                        parser->row ? "" : ": ", parser->row ? "" : fault.text);
    return READ_OK;
}

typedef struct {
    TextSource *source;
    size_t total;
    Reading reading;
    Error *error;
} Feed;

// Gives jansson an object whose opening brace has been taken. Each piece ends at a closing brace,
// so it never reads beyond the object.
static size_t feed_object(void *bytes, size_t limit, void *data) {
    Feed *feed = data;
    size_t length = 1;
    if (feed->total == 0)
        *(char *)bytes = '{';
    else if (feed->total > MAX_ROW_BYTES)
        feed->reading = read_failed(feed->error, "an object is over %d MiB", MAX_ROW_BYTES >> 20);
    else
        feed->reading = source_take(feed->source, "}", bytes, limit, &length, feed->error);
    feed->total += length;
    return feed->reading == READ_OK ? length : 0;
}

static Reading load_element(Table *table, Parser *parser, Error *error) {
    for (char byte = ' '; byte != '{';) {
        size_t length;
        Reading reading = source_take(table->source, "", &byte, 1, &length, error);
        table->line = source_lines(table->source) + 1;
        if (reading == READ_NOTHING && !parser->array_closed)
            return read_failed(error, "the JSON array is cut short");
        if (reading != READ_OK)
            return reading;
        if (!byte || !strchr("[]{, \t\r\n", byte))
            return read_failed(error, "line %" PRIu64 ": the JSON array may hold only objects",
                               table->line);
        parser->array_closed |= byte == ']';
    }
    Feed feed = {.source = table->source, .error = error};
    json_error_t fault;
    parser->row =
        json_load_callback(feed_object, &feed, LOAD_FLAGS | JSON_DISABLE_EOF_CHECK, &fault);
    if (feed.reading == READ_FAILED)
        return READ_FAILED;
    if (!parser->row)
        return read_failed(error, "line %" PRIu64 ": %s", table->line + fault.line - 1, fault.text);
    return READ_OK;
}

char *table_json_text(const json_t *value) {
    // Fifteen digits give 9.3 back as it was typed; the usual seventeen give back anything.
    g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(DBL_DIG));
    if (json_is_real(value) && g_ascii_strtod(text, NULL) != json_real_value(value))
        return json_dumps(value, JSON_ENCODE_ANY);
    return g_steal_pointer(&text);
}

static Cell to_cell(Parser *parser, const json_t *value) {
    if (json_is_string(value))
        return (Cell){json_string_value(value), true};
    if (json_is_null(value))
        return (Cell){"", false};
    g_autofree char *text = table_json_text(value);
    return (Cell){g_string_chunk_insert(parser->texts, text), false};
}

// What a line says does not replace what its order says.
static void set_cell(Parser *parser, const char *name, const json_t *value) {
    json_t *position = json_object_get(parser->positions, name);
    if (!position && parser->names->len <= MAX_COLUMNS) {
        position = json_integer(parser->names->len);
        json_object_set_new(parser->positions, name, position);
        g_ptr_array_add(parser->names, g_strdup(name));
    }
    if (!position)
        return;
    json_int_t column = json_integer_value(position);
    const char *shared = parser->next_line > 0 ? parser->order_cells[column].text : NULL;
    if (!shared || !*shared)
        parser->cells[column] = to_cell(parser, value);
}

static bool holds_lines(const char *key, const json_t *value) {
    static const char *const KEYS[] = {"items", "products", "line_items", "lineItems", NULL};
    return json_is_array(value) && g_strv_contains(KEYS, key);
}

static void spread(Parser *parser, json_t *object, const char *prefix) {
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        g_autofree char *joined = prefix ? g_strconcat(prefix, ".", key, NULL) : NULL;
        const char *name = joined ? joined : key;
        if (json_is_object(value)) {
            // Items in the shape of the API keep their attributes' own names.
            spread(parser, value, strcmp(name, "attributes") == 0 ? NULL : name);
        } else if (parser->splits_orders && !json_array_size(parser->lines) &&
                   holds_lines(key, value)) {
            parser->lines = value;
            parser->lines_prefix = prefix ? g_string_chunk_insert(parser->texts, prefix) : NULL;
        } else {
            set_cell(parser, name, value);
        }
    }
}

static void spread_next_line(Parser *parser) {
    json_t *line = json_array_get(parser->lines, parser->next_line++);
    json_auto_t *object =
        json_is_object(line) ? json_incref(line) : json_pack("{sO}", "item", line);
    spread(parser, object, parser->lines_prefix);
}

static Reading next(Table *table, Error *error) {
    Parser *parser = table->parser;
    size_t size = table->n_columns * sizeof(Cell);
    table->cells = parser->cells;
    if (parser->next_line < json_array_size(parser->lines)) {
        memcpy(parser->cells, parser->order_cells, size);
        spread_next_line(parser);
        return READ_OK;
    }
    parser->lines = NULL;
    parser->next_line = 0;
    g_clear_pointer(&parser->row, json_decref);
    Reading reading = (parser->is_array ? load_element : load_line)(table, parser, error);
    if (reading != READ_OK)
        return reading;
    g_string_chunk_clear(parser->texts);
    for (size_t i = 0; i < table->n_columns; i++)
        parser->cells[i] = (Cell){"", false};
    spread(parser, parser->row, NULL);
    if (json_array_size(parser->lines) > 0) {
        memcpy(parser->order_cells, parser->cells, size);
        spread_next_line(parser);
    }
    return READ_OK;
}

// A key may first appear in the last row, so this reads them all.
static bool survey(Table *table, Error *error) {
    table->layout.has_header = true;
    table->parser = new_parser(table);
    Error first_bad = {0};
    for (Reading reading; (reading = next(table, error)) != READ_NOTHING;) {
        if (reading == READ_FAILED)
            return false;
        if (reading == READ_BAD && !first_bad.kind) {
            first_bad = *error;
            error_prefix(&first_bad, "line %" PRIu64 ": ", table->line);
        }
    }
    if (table->layout.names->len > 0 || !first_bad.kind)
        return true;
    *error = first_bad;
    return false;
}

const Format JSON_FORMAT = {"json", matches, survey, new_parser, free_parser, next};
