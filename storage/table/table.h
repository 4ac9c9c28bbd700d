// The one reader of tables. Delimited text, JSON Lines, a JSON array and N-Triples, plain or gzip,
// all become rows of text cells under named columns, in bounded memory.
#pragma once

#include <jansson.h>

#include "storage/table/source.h"

enum { MAX_COLUMNS = 10000 };

typedef enum {
    HEADER_EXPECTED, // a file in which no row has a known name is refused
    HEADER_OPTIONAL, // such a file has no header
    HEADER_PRESENT,
    HEADER_ABSENT,
} HeaderRule;

// The strings and `context` must outlive the table.
typedef struct {
    const char *separator; // NULL: find it
    const char *encoding;  // NULL: UTF-8
    HeaderRule header;
    bool may_use_spaces; // a space may be found to be the separator
    bool splits_orders;  // a JSON object with a list of items or products is a row for each
    // Whether a cell looks like a column's name. This tells the header from titles and data.
    bool (*knows)(const char *name, const void *context);
    const void *context;
} TableOptions;

typedef struct {
    const char *text; // valid UTF-8; "" when the row has no such cell
    bool quoted;      // written as a string, so its spaces and its spelling are meant
} Cell;

typedef struct Format Format;

// What opening the file found out. Every cursor on the file shares it.
typedef struct {
    const Format *format;
    const char *format_name; // "delimited", "json" or "n-triples"
    char separator[16];      // "" unless delimited
    bool has_header;
    uint64_t lines_above;        // titles and the like, before the header
    uint64_t skip_lines;         // before the first row
    size_t min_cells, max_cells; // of a row, counting empty ones at its end
    GPtrArray *names;            // "" for a column without one
} Layout;

typedef struct {
    Layout layout;
    size_t n_columns;
    // The current row, until the next call to table_next.
    uint64_t line;
    Cell *cells;

    int fd;
    TableOptions options;
    TextSource *source;
    void *parser; // the format's
} Table;

// `fd` is a regular file, and stays the caller's.
Table *table_open(int fd, const TableOptions *options, Error *error);
// Another cursor, before the first row, for decisions that rest on a whole column.
Table *table_reopen(const Table *table, Error *error);
void table_close(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_close)

// Moves to the next row that is not blank. The message of READ_BAD leaves the line to the caller.
Reading table_next(Table *table, Error *error);

// Whether the current row is the line of totals that ends a spreadsheet.
bool table_at_totals(const Table *table);

static inline const char *table_name(const Table *table, size_t column) {
    return table->layout.names->pdata[column];
}

// A JSON value other than a string, as a cell spells it. The caller frees it.
char *table_json_text(const json_t *value);

// Whether text that starts like this needs an apostrophe in front to keep a spreadsheet from
// running it. Export adds that apostrophe, and the reader takes it off again.
bool table_looks_like_formula(const char *text);
