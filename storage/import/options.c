#include "storage/import/options.h"

#include <math.h>
#include <string.h>

const char *const IMPORT_KINDS[] = {"events", "items", "triples", NULL};

static bool set_text(void *target, const char *text, Error *error) {
    *(const char **)target = text;
    return *text || error_set(error, ERROR_INVALID, "must not be empty");
}

static bool set_flag(void *target, const char *text, Error *error) {
    *(bool *)target = strcmp(text, "true") == 0;
    return *(bool *)target || strcmp(text, "false") == 0 ||
           error_set(error, ERROR_INVALID, "must be true or false");
}

static bool set_header(void *target, const char *text, Error *error) {
    bool present;
    bool valid = set_flag(&present, text, error);
    *(HeaderRule *)target = present ? HEADER_PRESENT : HEADER_ABSENT;
    return valid;
}

static bool set_decimal(void *target, const char *text, Error *error) {
    *(Decimal *)target = strcmp(text, "comma") == 0 ? DECIMAL_COMMA : DECIMAL_POINT;
    return strcmp(text, "comma") == 0 || strcmp(text, "point") == 0 ||
           error_set(error, ERROR_INVALID, "must be point or comma");
}

static bool set_separator(void *target, const char *text, Error *error) {
    if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0)
        text = "\t";
    else if (strcmp(text, "space") == 0)
        text = " ";
    if (strlen(text) > 8 || strpbrk(text, "\"\r\n"))
        return error_set(error, ERROR_INVALID,
                         "must be tab, space, or up to 8 bytes with no quote or line break");
    return set_text(target, text, error);
}

static bool set_time_format(void *target, const char *text, Error *error) {
    const char *const words[] = {"unix", "excel", "day-first", "month-first", NULL};
    if (!strchr(text, '%') && !g_strv_contains(words, text))
        return error_set(error, ERROR_INVALID,
                         "must be unix, excel, day-first, month-first, or strptime's codes such as "
                         "%%d/%%m/%%Y");
    return set_text(target, text, error);
}

static bool set_min_value(void *target, const char *text, Error *error) {
    ImportOptions *options = target;
    char *end;
    options->min_value = g_ascii_strtod(text, &end);
    options->has_min_value = end != text && !*end && isfinite(options->min_value);
    return options->has_min_value || error_set(error, ERROR_INVALID, "must be a number");
}

enum {
    EVENTS = 1 << IMPORT_EVENTS,
    ITEMS = 1 << IMPORT_ITEMS,
    TRIPLES = 1 << IMPORT_TRIPLES,
    ALL = EVENTS | ITEMS | TRIPLES,
};
#define AT(member) offsetof(ImportOptions, member)
#define FIELD(field, name, kinds, help)                                                            \
    [field] = {name, kinds, "COLUMN", help, set_text, AT(fields[field])}

const ImportOption IMPORT_OPTIONS[N_IMPORT_OPTIONS] = {
    FIELD(FIELD_USER, "user", EVENTS, "The column of user ids"),
    FIELD(FIELD_ITEM, "item", EVENTS | ITEMS, "The column of item ids"),
    FIELD(FIELD_TIME, "time", EVENTS, "The column of times"),
    FIELD(FIELD_TYPE, "type", EVENTS, "The column of event types"),
    FIELD(FIELD_VALUE, "value", EVENTS, "The column of ratings, quantities or other values"),
    FIELD(FIELD_ID, "id", EVENTS, "The column of event ids"),
    FIELD(FIELD_STATUS, "status", EVENTS, "The column that says which orders fell through"),
    FIELD(FIELD_HEAD, "head", TRIPLES, "The column of heads"),
    FIELD(FIELD_RELATION, "relation", TRIPLES, "The column of relations"),
    FIELD(FIELD_TAIL, "tail", TRIPLES, "The column of tails"),
    {"columns", ITEMS, "COLUMN:ROLE,...", "What columns of an items file become", set_text,
     AT(columns)},
    {"header", ALL, "true|false", "Whether the first row names the columns", set_header,
     AT(header)},
    {"separator", ALL, "TEXT", "What stands between cells: tab, space, or the text itself",
     set_separator, AT(separator)},
    {"encoding", ALL, "NAME", "The file's encoding, such as latin1 (default: UTF-8)", set_text,
     AT(encoding)},
    {"time_format", EVENTS | ITEMS, "FORMAT",
     "day-first, month-first, unix, excel, or strptime's codes", set_time_format, AT(time_format)},
    {"decimal", EVENTS | ITEMS, "MARK", "The mark before decimals: point or comma", set_decimal,
     AT(decimal)},
    {"min_value", EVENTS, "NUMBER", "Events with a lower value are seen but not wanted",
     set_min_value, 0},
    {"replace", ITEMS | TRIPLES, NULL,
     "The file is the whole catalogue or graph: hide or delete the rest", set_flag, AT(replace)},
    {"force", ITEMS | TRIPLES, NULL, "Replace even when over a fifth would go", set_flag,
     AT(force)},
    {"skip_bad_rows", ALL, NULL, "Report unreadable rows and go on", set_flag, AT(skip_bad_rows)},
    {"dry_run", ALL, NULL, "Report how the file would be read, and store nothing", set_flag,
     AT(dry_run)},
};

bool import_option_apply(const ImportOption *option, ImportOptions *options, const char *text,
                         Error *error) {
    return option->set((char *)options + option->offset, text, error);
}

bool import_options_set(ImportOptions *options, const char *name, const char *text, Error *error) {
    g_autoptr(GString) valid = g_string_new("");
    for (const ImportOption *option = IMPORT_OPTIONS; option < IMPORT_OPTIONS + N_IMPORT_OPTIONS;
         option++) {
        if (!import_takes(options->kind, option))
            continue;
        if (strcmp(option->name, name) == 0)
            return import_option_apply(option, options, text, error) ||
                   error_prefix(error, "%s ", name);
        g_string_append_printf(valid, "%s%s", valid->len ? ", " : "", option->name);
    }
    return error_set(error, ERROR_INVALID, "an import of %s has no option \"%.60s\"; it has %s",
                     IMPORT_KINDS[options->kind], name, valid->str);
}
