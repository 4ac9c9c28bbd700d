#include "storage/records.h"

typedef struct {
    const char *sql;
    const SqlValue *arguments;
} Statement;

static bool run_statement(void *context, sqlite3 *db, const View *view, Error *error) {
    (void)view;
    const Statement *statement = context;
    return sql_run(db, statement->sql, statement->arguments, error);
}

bool store_run(Store *store, const char *sql, const SqlValue *arguments, Error *error) {
    return store_transact(store, run_statement, &(Statement){sql, arguments}, error);
}

static bool write_job(void *context, sqlite3 *db, const View *view, Error *error) {
    (void)view;
    const json_t *record = context;
    json_int_t id = json_integer_value(json_object_get(record, "id"));
    g_autofree char *text = json_dumps(record, JSON_COMPACT);
    return sql_run(db, "REPLACE INTO jobs (id, record) VALUES (?, ?)",
                   SQL_ARGS(SQL_INT(id), SQL_TEXT(text)), error) &&
           sql_run(db, "DELETE FROM jobs WHERE id <= ?", SQL_ARGS(SQL_INT(id - JOBS_KEPT)), error);
}

bool job_save(Store *store, const json_t *record, Error *error) {
    return store_transact(store, write_job, (void *)record, error);
}

// A job whose record does not read is dropped: it must not keep the server from starting.
static bool append_job(void *context, sqlite3_stmt *row, Error *error) {
    (void)error;
    json_auto_t *record = json_loads((const char *)sqlite3_column_text(row, 1), 0, NULL);
    if (json_object_set_new(record, "id", json_integer(sqlite3_column_int64(row, 0))) == 0)
        json_array_append(context, record);
    return true;
}

json_t *jobs_load(Store *store, Error *error) {
    g_autoptr(sqlite3) db = store_read(store, error);
    json_auto_t *records = json_array();
    const char *sql = "SELECT id, record FROM jobs ORDER BY id";
    return db && sql_each(db, sql, NULL, append_job, records, error) ? json_incref(records) : NULL;
}

bool setting_save(Store *store, const char *name, const json_t *object, Error *error) {
    g_autofree char *text = json_dumps(object, JSON_COMPACT);
    return store_run(store, "REPLACE INTO settings (name, value) VALUES (?, ?)",
                     SQL_ARGS(SQL_TEXT(name), SQL_TEXT(text)), error);
}

json_t *setting_load(sqlite3 *db, const char *name, Error *error) {
    g_autofree char *text = NULL;
    if (!sql_text(db, "SELECT value FROM settings WHERE name = ?", SQL_ARGS(SQL_TEXT(name)), &text,
                  error))
        return NULL;
    json_t *object = json_object();
    if (text)
        json_object_update_new(object, json_loads(text, 0, NULL));
    return object;
}
