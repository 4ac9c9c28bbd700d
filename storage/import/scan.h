// A pass over a file that is being imported, and all that the report says about the reading.
// One thread uses a Scan.
#pragma once

#include <jansson.h>

#include "storage/import/names.h"

// Told of progress every few thousand rows. It stops the import by returning false.
typedef struct {
    bool (*call)(void *context, const char *stage, uint64_t rows, double fraction, Error *error);
    void *context;
} ImportWatcher;

typedef struct {
    const ImportOptions *options;
    ImportWatcher watcher;
    Table *table;
    Column *columns; // [table->n_columns]

    uint64_t rows, skipped;
    json_t *readings; // for each column: its name, what it is read as, and some of its cells
    json_t *skips, *types, *warnings;
} Scan;

Scan *scan_open(int fd, const ImportOptions *options, ImportWatcher watcher, Error *error);
void scan_close(Scan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scan, scan_close)

// ---- Finding columns

// Ends a message with the file's columns. Always returns false.
bool scan_list_columns(const Scan *scan, Error *error);

// By name, or by number from 1.
Column *scan_column_called(const Scan *scan, const char *name, Error *error);

// The unclaimed column whose name best has the sense, or NULL. `rival` is one that is as good.
Column *scan_best_column(const Scan *scan, Sense sense, Column **rival);

// Claims a column for each field: the one that its option names, or else the one with its usual
// name, or without a header the next in order. The first `n_required` must be there, and the
// others may be left NULL. `found` is indexed by field.
bool scan_find_fields(Scan *scan, const RowField *fields, size_t n_fields, size_t n_required,
                      Column *found[FIELD_COUNT], Error *error);

// Records, for the report, what a column is read as. Only an unclaimed column is ever found.
void scan_claim(Scan *scan, const Column *column, const char *read_as);
bool scan_is_claimed(const Scan *scan, const Column *column);
void scan_describe(Scan *scan, const Column *column, const char *key, const char *text);

static inline const char *column_name(const Column *column) {
    return table_name(column->table, column->position);
}

// WooCommerce numbers the lines of an order under this name. Other shops put ids there.
static inline bool column_may_number_lines(const Column *column) {
    return g_ascii_strcasecmp(column_name(column), "Item #") == 0;
}

// ---- Reading rows

// Gives READ_OK for a row that it took, and READ_NOTHING for one that it passed to scan_skip.
typedef Reading (*RowReader)(Scan *scan, void *context, Error *error);
bool scan_rows(Scan *scan, RowReader read_row, void *context, Error *error);

// One of the column's cells from the rows read, or NULL.
const char *scan_sample(const Scan *scan, const Column *column);

// Counts the current row under a reason. Always returns READ_NOTHING.
Reading scan_skip(Scan *scan, const char *reason);
void scan_count_skips(Scan *scan, const char *reason, uint64_t rows);

// An id that the row needs. Without one the row is skipped for the reason "no FIELD".
Reading scan_id(Scan *scan, Column *column, RowField field, char room[ID_ROOM], const char **id,
                Error *error);

// Passes on a column's outcome, and names the column in its error.
Reading scan_cell_outcome(const Column *column, Reading reading, Error *error);

// The outcome of a row, from whether the next stage took it.
static inline Reading row_outcome(bool taken, const Error *error) {
    return taken ? READ_OK : error->kind == ERROR_INVALID ? READ_BAD : READ_FAILED;
}

bool scan_progress(const Scan *scan, const char *stage, const Table *cursor, uint64_t rows,
                   Error *error);
void scan_warn(Scan *scan, const char *format, ...) G_GNUC_PRINTF(2, 3);
