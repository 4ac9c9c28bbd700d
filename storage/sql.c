#include "storage/sql.h"

#include <errno.h>

bool sql_fail(sqlite3 *db, Error *error) {
    int code = sqlite3_errcode(db) & 0xff;
    // sqlite3_system_errno is a sample of errno, and a failed COMMIT takes none.
    int cause = code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? errno : 0;
    const char *message = sqlite3_errmsg(db);
    if (code == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT || cause == EFBIG)
        return error_set(error, ERROR_NO_SPACE,
                         "the database's disk is full; make room there and try again");
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return error_set(error, ERROR_DAMAGED, "the database is damaged (%s); restore a backup",
                         message);
    if (code == SQLITE_BUSY || code == SQLITE_LOCKED)
        return error_set(error, ERROR_BUSY, "another process has locked the database; try again");
    if (cause)
        return error_set(error, ERROR_FAILED, "the database failed: %s (%s)", message,
                         g_strerror(cause));
    return error_set(error, ERROR_FAILED, "the database failed: %s", message);
}

bool sql_script(sqlite3 *db, const char *sql, Error *error) {
    return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK || sql_fail(db, error);
}

sqlite3_stmt *sql_prepare(sqlite3 *db, const char *sql, Error *error) {
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(db, sql, -1, &statement, NULL) != SQLITE_OK)
        sql_fail(db, error);
    return statement;
}

static int bind(sqlite3_stmt *statement, int position, const SqlValue *value) {
    if (value->type == SQLITE_INTEGER)
        return sqlite3_bind_int64(statement, position, value->number);
    if (value->type == SQLITE_TEXT)
        return sqlite3_bind_text(statement, position, value->bytes, -1, SQLITE_STATIC);
    return sqlite3_bind_blob64(statement, position, value->bytes ? value->bytes : "",
                               (sqlite3_uint64)value->number, SQLITE_STATIC);
}

static bool step_through(sqlite3_stmt *statement, const SqlValue *arguments, SqlRow row,
                         void *context, Error *error) {
    sqlite3 *db = sqlite3_db_handle(statement);
    for (int i = 0; arguments && arguments[i].type; i++)
        if (bind(statement, i + 1, &arguments[i]) != SQLITE_OK)
            return sql_fail(db, error);
    int status;
    while ((status = sqlite3_step(statement)) == SQLITE_ROW)
        if (row && !row(context, statement, error))
            return false;
    return status == SQLITE_DONE || sql_fail(db, error);
}

bool sql_rerun(sqlite3_stmt *statement, const SqlValue *arguments, Error *error) {
    bool succeeded = step_through(statement, arguments, NULL, NULL, error);
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement); // they point at the caller's memory
    return succeeded;
}

bool sql_each(sqlite3 *db, const char *sql, const SqlValue *arguments, SqlRow row, void *context,
              Error *error) {
    g_autoptr(sqlite3_stmt) statement = sql_prepare(db, sql, error);
    return statement && step_through(statement, arguments, row, context, error);
}

bool sql_run(sqlite3 *db, const char *sql, const SqlValue *arguments, Error *error) {
    return sql_each(db, sql, arguments, NULL, NULL, error);
}

// Where the first row's value goes. Both are NULL once that row has passed.
typedef struct {
    int64_t *number;
    char **text;
} First;

static bool take_first(void *context, sqlite3_stmt *row, G_GNUC_UNUSED Error *error) {
    First *first = context;
    if (sqlite3_column_type(row, 0) != SQLITE_NULL) {
        if (first->number)
            *first->number = sqlite3_column_int64(row, 0);
        if (first->text)
            *first->text = g_strdup((const char *)sqlite3_column_text(row, 0));
    }
    *first = (First){0};
    return true;
}

bool sql_int(sqlite3 *db, const char *sql, const SqlValue *arguments, int64_t *value,
             Error *error) {
    return sql_each(db, sql, arguments, take_first, &(First){.number = value}, error);
}

bool sql_text(sqlite3 *db, const char *sql, const SqlValue *arguments, char **value, Error *error) {
    return sql_each(db, sql, arguments, take_first, &(First){.text = value}, error);
}
