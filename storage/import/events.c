#include "storage/import/events.h"

#include <string.h>

#include "storage/import/refunds.h"
#include "storage/table/input_file.h"

enum { TYPES_SHOWN = 50, MOST_ORDER_LINES = 99, ROWS_SAMPLED = 200 };

typedef struct {
    char *type;
    Verdict verdict;
    uint64_t rows;
} Tally;

typedef struct {
    Column *fields[FIELD_COUNT];
    Column *date;    // beside a time column that may hold only the time of day
    Column *visitor; // stands in where the user's cell is empty
    Column *unwanted, *request;
    bool is_shop_order; // so customer 0 is a guest
    Refunds refunds;
    GString *void_user, *void_time; // of the row before, if its order fell through
    const char *default_type;
    bool is_quantity, is_outcome, is_rating; // of the value
    bool type_is_vague;                      // so a rating or an outcome says more
    GString *joined;                         // the date and the time of day

    Tally tallies[TYPES_SHOWN];
    size_t n_tallies;
    bool more_types;

    const View *view; // or NULL
    EventSink sink;
    void *context;
} Reader;

static Column *claim_extra(Scan *scan, Sense sense, const char *read_as) {
    Column *rival, *column = scan_best_column(scan, sense, &rival);
    if (column)
        scan_claim(scan, column, read_as);
    return column;
}

static bool has_column(const Scan *scan, Sense sense) {
    for (size_t i = 0; i < scan->table->n_columns; i++)
        if (name_rank(table_name(scan->table, i), sense))
            return true;
    return false;
}

// Line numbers are small, and every order has a first line.
static bool holds_line_numbers(Table *cursor, size_t position) {
    size_t counts[MOST_ORDER_LINES + 1] = {0}, most = 0;
    Error ignored; // the import itself will meet it
    for (size_t row = 0; row < ROWS_SAMPLED; row++) {
        Reading reading = table_next(cursor, &ignored);
        if (reading == READ_NOTHING || reading == READ_FAILED)
            break;
        guint64 line;
        if (reading == READ_BAD || cell_is_empty(cursor->cells[position]))
            continue;
        if (!g_ascii_string_to_unsigned(cursor->cells[position].text, 10, 1, MOST_ORDER_LINES,
                                        &line, NULL))
            return false;
        counts[line]++;
        most = MAX(most, counts[line]);
    }
    return most > 0 && counts[1] == most;
}

// Taken for ids, line numbers would make the first lines of all orders one item.
static bool refuse_line_numbers(const Scan *scan, const Reader *reader, Error *error) {
    Column *item = reader->fields[FIELD_ITEM], *rival;
    const Column *title = scan_best_column(scan, NAME_TITLE, &rival);
    if (scan->options->fields[FIELD_ITEM] || !column_may_number_lines(item) ||
        !(title || reader->is_shop_order))
        return true;
    g_autoptr(Table) cursor = table_reopen(scan->table, error);
    if (!cursor)
        return false;
    if (!holds_line_numbers(cursor, item->position))
        return true;
    error_set(error, ERROR_INVALID,
              "\"%s\" seems to number the lines of each order; export the SKU or product id too, "
              "or choose the item's column with item=NAME",
              column_name(item));
    return scan_list_columns(scan, error);
}

static bool find_columns(Scan *scan, Reader *reader, Error *error) {
    // The first four are the order of a file with no header.
    static const RowField FIELDS[] = {FIELD_USER, FIELD_ITEM, FIELD_VALUE, FIELD_TIME,
                                      FIELD_TYPE, FIELD_ID,   FIELD_STATUS};
    if (!scan_find_fields(scan, FIELDS, G_N_ELEMENTS(FIELDS), 2, reader->fields, error))
        return false;
    Column *time = reader->fields[FIELD_TIME], *value = reader->fields[FIELD_VALUE], *rival;
    if (time && names_match(column_name(time), "time"))
        reader->date = scan_best_column(scan, FIELD_TIME, &rival);
    if (!scan->options->fields[FIELD_USER])
        reader->visitor = claim_extra(scan, NAME_VISITOR, "visitor");
    if (reader->visitor)
        scan_describe(scan, reader->visitor, "note", "the user, where a row has no other");
    reader->is_shop_order = has_column(scan, NAME_ORDER) || has_column(scan, NAME_BILLING);
    if (!refuse_line_numbers(scan, reader, error))
        return false;
    reader->unwanted = claim_extra(scan, NAME_UNWANTED, "unwanted");
    reader->request = claim_extra(scan, NAME_REQUEST, "request_id");
    if (!value)
        return !scan->options->has_min_value ||
               error_set(error, ERROR_INVALID,
                         "min_value needs a column of values; name it with value=NAME");
    reader->is_quantity = name_rank(column_name(value), NAME_QUANTITY);
    const Column *type = reader->fields[FIELD_TYPE];
    reader->type_is_vague =
        type && !scan->options->fields[FIELD_TYPE] && name_rank(column_name(type), NAME_VAGUE_TYPE);
    reader->is_outcome =
        name_rank(column_name(value), NAME_OUTCOME) && (!type || reader->type_is_vague);
    reader->is_rating = name_rank(column_name(value), NAME_RATING);
    reader->default_type = reader->is_quantity ? "purchase" : reader->is_rating ? "rating" : NULL;
    return true;
}

static const char *optional_text(const Column *column) {
    return column && !cell_is_empty(column_cell(column)) ? column_cell(column).text : NULL;
}

static bool is_time_of_day(const char *text) {
    size_t digits = strspn(text, "0123456789");
    return digits <= 2 && text[digits] == ':';
}

static Reading read_time(Scan *scan, Reader *reader, Time *time, Error *error) {
    Column *column = reader->fields[FIELD_TIME];
    if (!column)
        return READ_NOTHING;
    Cell cell = column_cell(column);
    bool is_blank = cell_is_empty(cell);
    if (reader->date &&
        (is_blank ? optional_text(reader->date) != NULL : is_time_of_day(cell.text))) {
        column = reader->date;
        if (reader->joined->len == 0)
            scan_claim(scan, column, field_name(FIELD_TIME));
        g_string_assign(reader->joined, column_cell(column).text);
        if (!is_blank)
            g_string_append_printf(reader->joined, " %s", cell.text);
        cell.text = reader->joined->str;
    }
    return scan_cell_outcome(column, column_time(column, cell, time, error), error);
}

static Reading read_value(Reader *reader, double *value, Error *error) {
    Column *column = reader->fields[FIELD_VALUE];
    if (!column)
        return READ_NOTHING;
    Cell cell = column_cell(column);
    bool yes;
    if (reader->is_outcome && text_as_flag(cell.text, &yes)) {
        *value = yes;
        return READ_OK;
    }
    Reading reading = column_number(column, cell, value, error);
    if (reading != READ_OK)
        *value = NO_VALUE;
    return scan_cell_outcome(column, reading, error);
}

static Verdict judge(const Scan *scan, const Reader *reader, double value) {
    if (scan->options->has_min_value && !isnan(value))
        return value < scan->options->min_value ? VERDICT_UNWANTED : VERDICT_WANTED;
    bool unwanted;
    if (reader->unwanted && text_as_flag(column_cell(reader->unwanted).text, &unwanted))
        return unwanted ? VERDICT_UNWANTED : VERDICT_WANTED;
    return VERDICT_NONE;
}

static void count_type(Reader *reader, const EventInput *event) {
    for (Tally *tally = reader->tallies; tally < reader->tallies + reader->n_tallies; tally++)
        if (tally->verdict == event->verdict && g_strcmp0(tally->type, event->type) == 0) {
            tally->rows++;
            return;
        }
    if (reader->n_tallies < TYPES_SHOWN)
        reader->tallies[reader->n_tallies++] = (Tally){g_strdup(event->type), event->verdict, 1};
    else
        reader->more_types = true;
}

static Reading read_user(Scan *scan, Reader *reader, char room[ID_ROOM], const char **user,
                         Error *error) {
    Column *column = reader->fields[FIELD_USER];
    if (reader->visitor && cell_is_empty(column_cell(column)))
        column = reader->visitor;
    Reading reading = scan_id(scan, column, FIELD_USER, room, user, error);
    return reading == READ_OK && reader->is_shop_order && strcmp(*user, "0") == 0
               ? scan_skip(scan, "guest (customer 0)")
               : reading;
}

// Shopify gives the status on the first line of an order only. The order's other lines follow it,
// with the same user and no other time.
static bool fell_through(Reader *reader, const char *user) {
    if (!reader->fields[FIELD_STATUS])
        return false;
    const char *status = optional_text(reader->fields[FIELD_STATUS]);
    const char *time = optional_text(reader->fields[FIELD_TIME]);
    bool is_void = status ? refunds_is_void_status(&reader->refunds, status)
                          : strcmp(reader->void_user->str, user) == 0 &&
                                (!time || strcmp(reader->void_time->str, time) == 0);
    g_string_assign(reader->void_user, is_void ? user : "");
    if (is_void && status)
        g_string_assign(reader->void_time, time ? time : "");
    return is_void;
}

static bool means_interest(const Reader *reader, const char *type) {
    return !reader->view || view_event_type(reader->view, type).meaning == MEANS_INTEREST;
}

// Under a type such as "movie", one star would count as a like.
static const char *read_type(const Reader *reader, double value) {
    const char *type = optional_text(reader->fields[FIELD_TYPE]);
    if (reader->is_outcome && !isnan(value))
        return value > 0 ? "click" : "impression";
    bool is_outranked =
        reader->type_is_vague && reader->is_rating && value > 0 && means_interest(reader, type);
    return type && !is_outranked ? type : reader->default_type;
}

static Reading read_row(Scan *scan, void *context, Error *error) {
    Reader *reader = context;
    EventInput event = {.time = NO_TIME, .value = NO_VALUE};
    char user_room[ID_ROOM], item_room[ID_ROOM];
    Reading reading = read_user(scan, reader, user_room, &event.user, error);
    if (reading == READ_OK && fell_through(reader, event.user))
        return scan_skip(scan, "order cancelled, failed or refunded");
    if (reading == READ_OK)
        reading =
            scan_id(scan, reader->fields[FIELD_ITEM], FIELD_ITEM, item_room, &event.item, error);
    if (reading != READ_OK || (reading = read_time(scan, reader, &event.time, error)) >= READ_BAD ||
        (reading = read_value(reader, &event.value, error)) >= READ_BAD)
        return reading;
    if (reader->is_quantity && event.value < 0 && !scan->options->has_min_value)
        return scan_skip(scan, "return (negative quantity)");

    event.type = read_type(reader, event.value);
    event.verdict = judge(scan, reader, event.value);
    // A refund that is unwanted, by its type or by a verdict, already counts as it should.
    Sign *sign = refunds_find_sign(&reader->refunds);
    if (sign && event.verdict != VERDICT_UNWANTED && means_interest(reader, event.type))
        return refunds_skip(scan, sign);
    event.id = optional_text(reader->fields[FIELD_ID]);
    event.request_id = optional_text(reader->request);
    if (!reader->sink(reader->context, &event, error))
        return row_outcome(false, error);
    count_type(reader, &event);
    return READ_OK;
}

static void report_types(Scan *scan, const Reader *reader, const View *view) {
    for (const Tally *tally = reader->tallies; tally < reader->tallies + reader->n_tallies;
         tally++) {
        Meaning meaning = view_event_type(view, tally->type).meaning;
        if (tally->verdict == VERDICT_UNWANTED && meaning != MEANS_SHOWN)
            meaning = MEANS_UNWANTED;
        else if (tally->verdict == VERDICT_WANTED && meaning == MEANS_RATING)
            meaning = MEANS_INTEREST;
        json_array_append_new(
            scan->types, json_pack("{ss sI ss}", "type", tally->type ? tally->type : "", "rows",
                                   (json_int_t)tally->rows, "counts_as", meaning_name(meaning)));
    }
    if (reader->more_types)
        scan_warn(scan,
                  "there are over %d event types; if that column is something else, pass "
                  "type=none",
                  TYPES_SHOWN);
    if (reader->fields[FIELD_VALUE] && !reader->fields[FIELD_TYPE] && !reader->default_type &&
        !reader->is_outcome && !scan->options->has_min_value)
        scan_warn(scan, "every event counts as interest, whatever its value; if the values are "
                        "ratings, min_value=N says where liking starts");
}

static void warn_of_unused_dates(Scan *scan) {
    for (size_t i = 0; i < scan->table->n_columns; i++) {
        const char *sample = scan_sample(scan, &scan->columns[i]);
        if (sample && !scan_is_claimed(scan, &scan->columns[i]) && text_is_date(sample, NULL)) {
            scan_warn(
                scan,
                "the events have no times, though column %zu holds dates; time=%zu reads them",
                i + 1, i + 1);
            return;
        }
    }
}

bool events_scan(Scan *scan, const View *view, EventSink sink, void *context, Error *error) {
    g_autoptr(GString) joined = g_string_new("");
    g_autoptr(GString) void_user = g_string_new(""), void_time = g_string_new("");
    Reader reader = {.view = view,
                     .sink = sink,
                     .context = context,
                     .joined = joined,
                     .void_user = void_user,
                     .void_time = void_time};
    if (!find_columns(scan, &reader, error))
        return false;
    reader.refunds = refunds_watch(scan, reader.is_quantity || has_column(scan, NAME_ORDER));
    bool succeeded = scan_rows(scan, read_row, &reader, error);
    g_free(reader.refunds.signs);
    if (succeeded && view)
        report_types(scan, &reader, view);
    if (succeeded && !reader.fields[FIELD_TIME] && !scan->options->fields[FIELD_TIME])
        warn_of_unused_dates(scan);
    for (size_t i = 0; i < reader.n_tallies; i++)
        g_free(reader.tallies[i].type);
    return succeeded;
}

bool events_read_file(const char *path, EventSink sink, void *context, Error *error) {
    g_autoptr(InputFile) file = input_file_open(path, error);
    if (!file)
        return false;
    ImportOptions options = {.kind = IMPORT_EVENTS};
    g_autoptr(Scan) scan = scan_open(fileno(file), &options, (ImportWatcher){0}, error);
    return (scan && events_scan(scan, NULL, sink, context, error)) ||
           error_prefix(error, "%s, which is read with no options: ", path);
}
