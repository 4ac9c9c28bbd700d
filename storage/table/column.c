#include "storage/table/column.h"

#include <math.h>
#include <string.h>

#include "core/base/times.h"

#define DIGITS "0123456789"
#define MINUS_SIGN "\u2212"

bool cell_is_empty(Cell cell) {
    static const char *const MARKS[] = {"NULL", "null", "\\N",  "NaN",  "nan",       "NaT", "NA",
                                        "N/A",  "n/a",  "#N/A", "<NA>", "(not set)", NULL};
    if (cell.quoted || g_ascii_isdigit(*cell.text) || !*cell.text)
        return !*cell.text;
    return strchr("Nn\\#<(", *cell.text) && g_strv_contains(MARKS, cell.text);
}

// Bit i is set when a cell fits the i-th way to read a column.
typedef uint32_t Ways;

// Narrows `*ways` to those that fit the whole column, and stops when one is left. Cells that fit
// none of them have no say: they will be reported as bad rows.
static bool survey(const Column *column, Ways (*fitting)(Cell), Ways *ways, Error *error) {
    g_autoptr(Table) cursor = table_reopen(column->table, error);
    if (!cursor)
        return false;
    while (*ways & (*ways - 1)) {
        Reading reading = table_next(cursor, error);
        if (reading == READ_NOTHING || reading == READ_FAILED)
            return reading == READ_NOTHING;
        if (reading == READ_BAD || cell_is_empty(cursor->cells[column->position]))
            continue;
        Ways left = *ways & fitting(cursor->cells[column->position]);
        if (left)
            *ways = left;
    }
    return true;
}

// ---- Ids

enum { AS_WRITTEN = 1, AS_FLOAT = 2 };

static Ways id_ways(Cell cell) {
    size_t digits = strspn(cell.text, DIGITS);
    bool is_float =
        !cell.quoted && digits > 0 && digits < ID_ROOM && strcmp(cell.text + digits, ".0") == 0;
    return AS_WRITTEN | (is_float ? AS_FLOAT : 0);
}

// A spreadsheet turns a barcode into 4.00638E+12, and many items into one.
static bool was_rounded(Cell cell) {
    if (cell.quoted || !g_ascii_isdigit(cell.text[0]) || cell.text[1] != '.')
        return false;
    const char *rest = cell.text + 2 + strspn(cell.text + 2, DIGITS);
    return g_ascii_strncasecmp(rest, "E+", 2) == 0 && text_is_number(cell.text);
}

Reading column_id(Column *column, Cell cell, char room[ID_ROOM], const char **id, Error *error) {
    if (cell_is_empty(cell))
        return READ_NOTHING;
    if (!column->ids_surveyed) {
        Ways ways = id_ways(cell);
        if ((ways & AS_FLOAT) && !survey(column, id_ways, &ways, error))
            return READ_FAILED;
        column->drops_point_zero = ways & AS_FLOAT;
        column->ids_surveyed = true;
    }
    if (was_rounded(cell))
        return read_bad(error, "the id %s was rounded by a spreadsheet; export it again as text",
                        cell.text);
    *id = cell.text;
    if (column->drops_point_zero) {
        g_strlcpy(room, cell.text, MIN(strlen(cell.text) - 1, ID_ROOM));
        *id = room;
    }
    return READ_OK;
}

// ---- Numbers

// The length of a mark between thousands at `text`, or 0.
static size_t group_mark(const char *text, Decimal decimal) {
    const char *marks[] = {decimal == DECIMAL_POINT ? "," : ".", " ", "'", "\u00A0", "\u202F"};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (g_str_has_prefix(text, marks[i]) && strspn(text + strlen(marks[i]), DIGITS) == 3)
            return strlen(marks[i]);
    return 0;
}

// Product feeds write "15.00 USD". Any three capitals would take in units, as in "500 GSM".
static const char *skip_currency_code(const char *text) {
    static const char *const CODES[] = {"USD", "EUR", "GBP", "JPY", "CNY", "CAD",
                                        "AUD", "NZD", "CHF", "SEK", "NOK", "DKK",
                                        "PLN", "CZK", "INR", "BRL", "MXN"};
    for (size_t i = 0; g_ascii_isupper(*text) && i < G_N_ELEMENTS(CODES); i++)
        if (g_str_has_prefix(text, CODES[i]))
            return text + strlen(CODES[i]);
    return text;
}

static const char *skip_currency_sign(const char *text) {
    for (; *text; text = g_utf8_next_char(text)) {
        GUnicodeType type = g_unichar_type(g_utf8_get_char(text));
        if (type != G_UNICODE_CURRENCY_SYMBOL && type != G_UNICODE_SPACE_SEPARATOR)
            break;
    }
    return text;
}

static bool parse_number(const char *text, Decimal decimal, double *number) {
    char plain[64], *out = plain;
    if (strlen(text) >= sizeof plain)
        return false;
    if (*text == '-' || *text == '+') {
        *out++ = *text++;
    } else if (g_str_has_prefix(text, MINUS_SIGN)) {
        *out++ = '-';
        text += strlen(MINUS_SIGN);
    }
    text = skip_currency_sign(text);
    size_t leading = strspn(text, DIGITS);
    bool may_group = leading >= 1 && leading <= 3 && *text != '0';
    for (; g_ascii_isdigit(*text); text += may_group ? group_mark(text, decimal) : 0)
        *out++ = *text++;
    if (*text == (decimal == DECIMAL_POINT ? '.' : ',')) {
        *out++ = '.';
        text++;
    }
    size_t rest = strspn(text, DIGITS "eE+-");
    if (*skip_currency_code(skip_currency_sign(text + rest)) != '\0')
        return false;
    g_strlcpy(out, text, rest + 1);
    *number = g_ascii_strtod(plain, &out);
    return out != plain && *out == '\0' && isfinite(*number);
}

// Whole numbers without marks, which are nearly all that large files hold.
static bool parse_digits(const char *text, int64_t *number) {
    const char *digit = text;
    for (*number = 0; g_ascii_isdigit(*digit) && digit - text < 18; digit++)
        *number = *number * 10 + (*digit - '0');
    return digit != text && *digit == '\0';
}

static Ways number_ways(Cell cell) {
    double number;
    return parse_number(cell.text, DECIMAL_POINT, &number) << DECIMAL_POINT |
           parse_number(cell.text, DECIMAL_COMMA, &number) << DECIMAL_COMMA;
}

bool text_is_number(const char *text) {
    return number_ways((Cell){.text = text}) != 0;
}

// For 1,500 and 1.500.
static Reading settle_decimal(Column *column, Cell cell, Error *error) {
    const Ways both = 1 << DECIMAL_POINT | 1 << DECIMAL_COMMA;
    Ways ways = both;
    if (!survey(column, number_ways, &ways, error))
        return READ_FAILED;
    // Where a comma is the decimal mark, spreadsheets separate cells with semicolons.
    bool doubtful = strchr(cell.text, ',') || strcmp(column->table->layout.separator, ";") == 0;
    if (ways == both && doubtful)
        return read_failed(error,
                           "the mark in \"%s\" may come before decimals or thousands; pass "
                           "decimal=point or decimal=comma",
                           cell.text);
    column->decimal = ways & 1 << DECIMAL_POINT ? DECIMAL_POINT : DECIMAL_COMMA;
    return READ_OK;
}

Reading column_number(Column *column, Cell cell, double *number, Error *error) {
    int64_t whole;
    if (parse_digits(cell.text, &whole)) {
        *number = (double)whole;
        return READ_OK;
    }
    if (cell_is_empty((Cell){.text = cell.text}))
        return READ_NOTHING;
    double with_comma;
    if (column->decimal == DECIMAL_UNKNOWN) {
        bool fits_point = parse_number(cell.text, DECIMAL_POINT, number);
        bool fits_comma = parse_number(cell.text, DECIMAL_COMMA, &with_comma);
        if (fits_point && fits_comma && *number != with_comma) {
            if (settle_decimal(column, cell, error) == READ_FAILED)
                return READ_FAILED;
        } else if (fits_point || fits_comma) {
            *number = fits_point ? *number : with_comma;
            return READ_OK;
        }
    }
    if (column->decimal != DECIMAL_UNKNOWN && parse_number(cell.text, column->decimal, number))
        return READ_OK;
    return read_bad(error, "\"%.60s\" is not a number%s", cell.text,
                    column->decimal == DECIMAL_COMMA   ? " with a decimal comma"
                    : column->decimal == DECIMAL_POINT ? " with a decimal point"
                                                       : "");
}

// ---- Times

// The ways to write a time, other than ISO 8601 and large Unix times, which every column takes.
static const struct {
    const char *format;
    const char *order; // the value of time_format that picks it, where there are two
} TIME_FORMATS[] = {
    {"%d/%m/%Y", "day-first"}, {"%m/%d/%Y", "month-first"},
    {"%d/%m/%y", "day-first"}, {"%m/%d/%y", "month-first"},
    {"%d-%m-%Y", "day-first"}, {"%m-%d-%Y", "month-first"},
    {"%d.%m.%Y", NULL},        {"%d.%m.%y", NULL},
    {"%Y/%m/%d", NULL},        {"%Y.%m.%d", NULL},
    {"%d %b %Y", NULL},        {"%d-%b-%Y", NULL},
    {"%d-%b-%y", NULL},        {"%b %d, %Y", NULL},
    {"%b %d %Y", NULL},        {"%a, %d %b %Y", NULL},
    {"%Y%m%dT%H%M%S", NULL},   {"%Y%m%d", NULL},
    {"%Y%m%d%H%M", NULL},      {"%Y%m%d%H%M%S", NULL},
    {"excel", NULL},           {"unix", NULL},
};
enum {
    N_TIME_FORMATS = G_N_ELEMENTS(TIME_FORMATS),
    DATE_WAYS = (1 << (N_TIME_FORMATS - 5)) - 1, // the last five are bare numbers
};

// A smaller number is a time before 1973, and more likely something else.
#define LARGE_UNIX_TIME 1e8

// Seconds, milliseconds, microseconds and nanoseconds differ in size for all times since 1973.
static bool parse_unix(const char *text, double least, Time *time) {
    int64_t whole;
    double seconds;
    if (parse_digits(text, &whole))
        seconds = (double)whole;
    else if (!parse_number(text, DECIMAL_POINT, &seconds))
        return false;
    if (seconds < least)
        return false;
    for (int step = 0; step < 3 && seconds >= 1000 * LARGE_UNIX_TIME; step++)
        seconds /= 1000;
    return time_from_seconds(seconds, time);
}

// Days since 1899-12-30, from 1982 to 2064.
static bool parse_excel(const char *text, Time *time) {
    enum { DAYS_TO_1970 = 25569 };
    double days;
    return (parse_number(text, DECIMAL_POINT, &days) || parse_number(text, DECIMAL_COMMA, &days)) &&
           days >= 30000 && days < 60000 &&
           time_from_seconds(round((days - DAYS_TO_1970) * 86400), time);
}

static bool parse_time_as(const char *text, const char *format, Time *time) {
    if (strcmp(format, "unix") == 0)
        return parse_unix(text, 0, time);
    if (strcmp(format, "excel") == 0)
        return parse_excel(text, time);
    // strptime would take 202411 for the first of January.
    bool is_all_digits = g_str_has_prefix("%Y%m%d%H%M%S", format);
    if (is_all_digits && strspn(text, DIGITS) != strlen(format) + strlen("YY"))
        return false;
    return time_parse_format(text, format, time);
}

static Ways time_ways(Cell cell) {
    Ways ways = 0;
    Time time;
    for (int i = 0; i < N_TIME_FORMATS; i++)
        ways |= (Ways)parse_time_as(cell.text, TIME_FORMATS[i].format, &time) << i;
    return ways;
}

bool text_is_timestamp(const char *text) {
    Time time;
    return parse_unix(text, LARGE_UNIX_TIME, &time) || parse_excel(text, &time) ||
           parse_time_as(text, "%Y%m%d", &time);
}

bool text_is_date(const char *text, const char *time_format) {
    Time time;
    if (!strpbrk(text, DIGITS))
        return false;
    return time_parse_iso(text, &time) ||
           (time_format && parse_time_as(text, time_format, &time)) ||
           (time_ways((Cell){.text = text}) & DATE_WAYS);
}

// Leaves found_time_format NULL when the cell is no time at all.
static Reading settle_time_format(Column *column, Cell cell, Error *error) {
    Ways ways = time_ways(cell);
    for (int i = 0; column->time_format && i < N_TIME_FORMATS; i++)
        if (TIME_FORMATS[i].order && strcmp(TIME_FORMATS[i].order, column->time_format) != 0)
            ways &= ~(1U << i);
    if (column->has_iso_times) // a small number among them is a stray
        ways &= DATE_WAYS;
    if (ways == 0)
        return READ_OK;
    if ((ways & (ways - 1)) && !survey(column, time_ways, &ways, error))
        return READ_FAILED;
    int first = g_bit_nth_lsf(ways, -1);
    bool unsettled = ways & (ways - 1);
    if (unsettled && TIME_FORMATS[first].order)
        return read_failed(error,
                           "\"%s\" and every other date fit both orders of day and month; pass "
                           "time_format=day-first or time_format=month-first",
                           cell.text);
    if (unsettled && strcmp(TIME_FORMATS[first].format, "excel") == 0)
        return read_failed(error,
                           "\"%s\" may be a spreadsheet's count of days, or Unix seconds; pass "
                           "time_format=excel or time_format=unix",
                           cell.text);
    column->found_time_format = TIME_FORMATS[first].format;
    return READ_OK;
}

// 202403211030 is also a count of milliseconds, so only the whole column can tell.
static bool may_be_date_and_clock(const char *text) {
    size_t length = strlen(text);
    return (length == 12 || length == 14) && strspn(text, DIGITS) == length &&
           (g_str_has_prefix(text, "19") || g_str_has_prefix(text, "20"));
}

Reading column_time(Column *column, Cell cell, Time *time, Error *error) {
    const char *format = column->time_format;
    if (!format || g_str_has_suffix(format, "-first")) {
        if (!may_be_date_and_clock(cell.text) && parse_unix(cell.text, LARGE_UNIX_TIME, time))
            return READ_OK;
        if (time_parse_iso(cell.text, time)) {
            column->has_iso_times = true;
            return READ_OK;
        }
        if (!column->found_time_format && settle_time_format(column, cell, error) == READ_FAILED)
            return READ_FAILED;
        format = column->found_time_format;
    }
    if (format && (parse_time_as(cell.text, format, time) ||
                   (!strchr(format, '%') && time_parse_iso(cell.text, time))))
        return READ_OK;
    if (cell_is_empty((Cell){.text = cell.text}))
        return READ_NOTHING;
    if (format)
        return read_bad(error, "\"%.60s\" does not fit the column's time_format, %s", cell.text,
                        format);
    return read_bad(error,
                    "\"%.60s\" is not a time in a usual form; describe the form with strptime's "
                    "codes, as in time_format=%%d.%%m.%%Y",
                    cell.text);
}

char *column_note(const Column *column) {
    if (column->drops_point_zero)
        return g_strdup("the \".0\" after every id is dropped");
    if (column->found_time_format)
        return g_strdup_printf("times read as %s", column->found_time_format);
    return column->decimal == DECIMAL_COMMA ? g_strdup("decimal comma") : NULL;
}

bool text_as_flag(const char *text, bool *flag) {
    static const char *const YES[] = {"true",    "yes",     "1",       "1.0",       "t",
                                      "y",       "active",  "enabled", "published", "publish",
                                      "visible", "catalog", "wahr",    "ja",        NULL};
    static const char *const NO[] = {
        "false",    "no",           "0",           "0.0",   "-1",     "f",       "n",
        "inactive", "disabled",     "unpublished", "draft", "hidden", "private", "archived",
        "unlisted", "discontinued", "pending",     "trash", "search", "falsch",  "nein",
        NULL};
    g_autofree char *lower = g_ascii_strdown(text, -1);
    *flag = g_strv_contains(YES, lower);
    return *flag || g_strv_contains(NO, lower);
}
