// Which versions are stored, and their removal.
#include "storage/records.h"
#include "storage/versions.h"

static bool append_record(void *context, sqlite3_stmt *row, Error *error) {
    (void)error;
    json_t *entry = json_pack("{s:I}", "version", (json_int_t)sqlite3_column_int64(row, 0));
    // A damaged record still lists its version, and loading then says what is wrong.
    json_object_update_new(entry, json_loads((const char *)sqlite3_column_text(row, 1), 0, NULL));
    json_object_del(entry, "checksum");
    json_array_append_new(context, entry);
    return true;
}

json_t *versions_list(sqlite3 *db, Error *error) {
    json_auto_t *records = json_array();
    const char *sql =
        "SELECT version, record FROM versions WHERE record NOT NULL ORDER BY version DESC";
    return sql_each(db, sql, NULL, append_record, records, error) ? json_incref(records) : NULL;
}

bool version_count_users(sqlite3 *db, uint32_t version, int64_t *count, Error *error) {
    return sql_int(db, "SELECT count(*) FROM version_users WHERE version = ?",
                   SQL_ARGS(SQL_INT(version)), count, error);
}

bool version_withdraw(Store *store, uint32_t version, Error *error) {
    return store_run(store, "UPDATE versions SET record = NULL WHERE version = ?",
                     SQL_ARGS(SQL_INT(version)), error);
}

#define UNLISTED "(SELECT version FROM versions WHERE record IS NULL)"

// Deletes a few megabytes, and sets *context once nothing is left.
static bool sweep_some(void *context, sqlite3 *db, const View *view, Error *error) {
    (void)view;
    static const char *const STEPS[] = {
        "DELETE FROM version_chunks WHERE rowid IN"
        " (SELECT rowid FROM version_chunks WHERE version IN " UNLISTED " LIMIT 2)",
        "DELETE FROM version_users WHERE rowid IN"
        " (SELECT rowid FROM version_users WHERE version IN " UNLISTED " LIMIT 2000)",
        "DELETE FROM versions WHERE record IS NULL",
    };
    for (size_t step = 0; step < G_N_ELEMENTS(STEPS); step++) {
        if (!sql_run(db, STEPS[step], NULL, error))
            return false;
        if (sqlite3_changes(db))
            return true;
    }
    *(bool *)context = true;
    return true;
}

bool versions_sweep(Store *store, Error *error) {
    for (bool done = false; !done;)
        if (!store_transact(store, sweep_some, &done, error))
            return false;
    return true;
}
