// SQLite calls whose failures become Errors: a full disk is ERROR_NO_SPACE, a corrupt file is
// ERROR_DAMAGED, and a lock that does not yield is ERROR_BUSY.
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "core/base/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close_v2)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

// A parameter. Text and blobs are not copied, and must last until the statement has run.
typedef struct {
    int type; // SQLITE_INTEGER, SQLITE_TEXT or SQLITE_BLOB; 0 ends a list
    int64_t number;
    const void *bytes; // NULL text binds NULL
} SqlValue;

#define SQL_INT(value) ((SqlValue){SQLITE_INTEGER, (int64_t)(value), NULL})
#define SQL_TEXT(text) ((SqlValue){SQLITE_TEXT, -1, text})
#define SQL_BLOB(bytes, size) ((SqlValue){SQLITE_BLOB, (int64_t)(size), bytes})

// The parameters of a statement, in order. NULL stands for none.
#define SQL_ARGS(...) ((const SqlValue[]){__VA_ARGS__, {0}})

// Describes the failure of the call just made, and reads errno to do so. Always returns false.
bool sql_fail(sqlite3 *db, Error *error);

// Runs any number of statements that have no parameters.
bool sql_script(sqlite3 *db, const char *sql, Error *error);

// Runs one statement to its end.
bool sql_run(sqlite3 *db, const char *sql, const SqlValue *arguments, Error *error);

// Calls `row` for each row, until it fails.
typedef bool (*SqlRow)(void *context, sqlite3_stmt *row, Error *error);
bool sql_each(sqlite3 *db, const char *sql, const SqlValue *arguments, SqlRow row, void *context,
              Error *error);

// The first column of the first row. With no row, or NULL there, `*value` is left as it was.
// The caller frees the text.
bool sql_int(sqlite3 *db, const char *sql, const SqlValue *arguments, int64_t *value, Error *error);
bool sql_text(sqlite3 *db, const char *sql, const SqlValue *arguments, char **value, Error *error);

// For a statement that runs many times. sql_rerun binds it, runs it to its end and resets it.
sqlite3_stmt *sql_prepare(sqlite3 *db, const char *sql, Error *error);
bool sql_rerun(sqlite3_stmt *statement, const SqlValue *arguments, Error *error);
