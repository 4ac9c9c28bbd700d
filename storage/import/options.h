// The options of an import. One table serves the query string, the flags and --help.
#pragma once

#include "storage/staging.h"
#include "storage/table/column.h"

extern const char *const IMPORT_KINDS[]; // the name of each ImportKind; ends with NULL

// What a column can be read as, apart from an item's attributes.
typedef enum {
    FIELD_USER,
    FIELD_ITEM,
    FIELD_TIME,
    FIELD_TYPE,
    FIELD_VALUE,
    FIELD_ID,
    FIELD_STATUS,
    FIELD_HEAD,
    FIELD_RELATION,
    FIELD_TAIL,
    FIELD_COUNT,
} RowField;

// Zero but for `kind`, it holds the defaults. Text is borrowed.
typedef struct {
    ImportKind kind;
    const char *fields[FIELD_COUNT]; // a column's name, its number from 1, or "none"
    const char *columns;             // COLUMN:ROLE,COLUMN:ROLE=ATTRIBUTE
    const char *separator, *encoding, *time_format;
    const char *link; // a path, so only the command sets it
    HeaderRule header;
    Decimal decimal;
    bool has_min_value;
    double min_value;
    bool replace, force, skip_bad_rows, dry_run;
} ImportOptions;

typedef struct ImportOption ImportOption;
struct ImportOption {
    const char *name;
    unsigned kinds;       // a bit for each ImportKind that takes it
    const char *argument; // what --help calls the value; NULL for a switch
    const char *help;
    bool (*set)(void *target, const char *text, Error *error);
    size_t offset; // of the target, in ImportOptions
};

// Starts with one row for each RowField, in order.
enum { N_IMPORT_OPTIONS = FIELD_COUNT + 11 };
extern const ImportOption IMPORT_OPTIONS[N_IMPORT_OPTIONS];

static inline const char *field_name(RowField field) {
    return IMPORT_OPTIONS[field].name;
}

static inline bool import_takes(ImportKind kind, const ImportOption *option) {
    return option->kinds & 1U << kind;
}

// The message, such as "must be a number", leaves the option's name to the caller.
bool import_option_apply(const ImportOption *option, ImportOptions *options, const char *text,
                         Error *error);

// The same by name, which must be that of an option which options->kind takes.
bool import_options_set(ImportOptions *options, const char *name, const char *text, Error *error);
