// Writes a version in many short transactions, so that live events keep flowing. The last one gives
// it a record, and only then does it exist.
#include <zlib.h>

#include "storage/models/format.h"
#include "storage/versions.h"

enum { CHUNK_BYTES = 1 << 20 };

uint32_t version_checksum(const char *shapes, const json_t *record) {
    json_auto_t *covered = json_pack("[s, O?, O?]", shapes, json_object_get(record, "model"),
                                     json_object_get(record, "options"));
    g_autofree char *text = json_dumps(covered, JSON_COMPACT | JSON_SORT_KEYS);
    return text ? crc32_z(0, (const Bytef *)text, strlen(text)) : 0;
}

static char *describe_arrays(const Arrays *arrays) {
    json_auto_t *shapes = json_array();
    for (size_t i = 0; i < arrays->count; i++) {
        const Array *array = arrays->all[i];
        json_array_append_new(
            shapes,
            json_pack("{s:s, s:s, s:I, s:I, s:b, s:I, s:b}", "name", array->name, "type",
                      array->type == ARRAY_ID ? "id" : "float", "rows", (json_int_t)array->rows,
                      "columns", (json_int_t)array->columns, "ragged", array->start != NULL,
                      "length", (json_int_t)array_length(array), "per_user", array->per_user));
    }
    return json_dumps(shapes, JSON_COMPACT);
}

static void append_row(GByteArray *bytes, const Array *array, uint32_t row) {
    size_t offset = array_offset(array, row);
    uint32_t length = array_offset(array, row + 1) - offset;
    if (array->start)
        g_byte_array_append(bytes, (const guint8 *)&length, VALUE_BYTES);
    g_byte_array_append(bytes, (const guint8 *)array->values + offset * VALUE_BYTES,
                        length * VALUE_BYTES);
}

typedef struct {
    const Arrays *arrays;
    const Array *users;
    char *shapes, *record;
    int64_t version;
    GByteArray *bytes;
    uint32_t next_chunk, next_user;
} Saver;

static bool insert_version(void *context, sqlite3 *db, const View *view, Error *error) {
    (void)view;
    Saver *saver = context;
    return sql_int(db, "INSERT INTO versions (format, arrays) VALUES (?, ?) RETURNING version",
                   SQL_ARGS(SQL_INT(VERSION_FORMAT), SQL_TEXT(saver->shapes)), &saver->version,
                   error);
}

static bool insert_chunk(void *context, sqlite3 *db, const View *view, Error *error) {
    (void)view;
    const Saver *saver = context;
    const GByteArray *bytes = saver->bytes;
    return sql_run(db, "INSERT INTO version_chunks VALUES (?, ?, ?, ?)",
                   SQL_ARGS(SQL_INT(saver->version), SQL_INT(saver->next_chunk),
                            SQL_INT(crc32_z(0, bytes->data, bytes->len)),
                            SQL_BLOB(bytes->data, bytes->len)),
                   error);
}

static bool flush_chunk(Store *store, Saver *saver, Error *error) {
    if (saver->bytes->len && !store_transact(store, insert_chunk, saver, error))
        return false;
    saver->next_chunk++;
    g_byte_array_set_size(saver->bytes, 0);
    return true;
}

static bool save_chunks(Store *store, Saver *saver, const Watch *watch, Error *error) {
    for (size_t i = 0; i < saver->arrays->count; i++) {
        const Array *array = saver->arrays->all[i];
        for (uint32_t row = 0; !array->per_user && row < array->rows; row++) {
            append_row(saver->bytes, array, row);
            if (saver->bytes->len >= CHUNK_BYTES &&
                !(watch_continue(watch, error) && flush_chunk(store, saver, error)))
                return false;
        }
    }
    return flush_chunk(store, saver, error);
}

// Inserts about a chunk's worth of users. This runs on the writer, so an erasure either came before
// and shows in the view, or comes after and finds the rows.
static bool insert_users(void *context, sqlite3 *db, const View *view, Error *error) {
    Saver *saver = context;
    GByteArray *bytes = saver->bytes;
    g_autoptr(sqlite3_stmt) insert =
        sql_prepare(db, "INSERT INTO version_users VALUES (?, ?, ?, ?, ?)", error);
    if (!insert)
        return false;
    for (size_t total = 0; total < CHUNK_BYTES && saver->next_user < saver->users->rows;) {
        uint32_t position = saver->next_user++;
        Id user = ((const Id *)saver->users->values)[position];
        if (!view_user_name(view, user))
            continue;
        g_byte_array_set_size(bytes, 0);
        for (size_t i = 0; i < saver->arrays->count; i++)
            if (saver->arrays->all[i]->per_user)
                append_row(bytes, saver->arrays->all[i], position);
        if (!sql_rerun(insert,
                       SQL_ARGS(SQL_INT(saver->version), SQL_INT(user), SQL_INT(position),
                                SQL_INT(crc32_z(0, bytes->data, bytes->len)),
                                SQL_BLOB(bytes->data, bytes->len)),
                       error))
            return false;
        total += bytes->len;
    }
    return true;
}

static bool save_users(Store *store, Saver *saver, const Watch *watch, Error *error) {
    while (saver->next_user < saver->users->rows)
        if (!watch_continue(watch, error) || !store_transact(store, insert_users, saver, error))
            return false;
    return true;
}

static bool set_record(void *context, sqlite3 *db, const View *view, Error *error) {
    (void)view;
    const Saver *saver = context;
    return sql_run(db, "UPDATE versions SET record = ? WHERE version = ?",
                   SQL_ARGS(SQL_TEXT(saver->record), SQL_INT(saver->version)), error);
}

uint32_t version_save(Store *store, const Arrays *arrays, const json_t *record, const Watch *watch,
                      Error *error) {
    g_autofree char *shapes = describe_arrays(arrays);
    json_auto_t *sealed = json_deep_copy(record);
    json_object_set_new(sealed, "checksum", json_integer(version_checksum(shapes, record)));
    g_autofree char *record_text = json_dumps(sealed, JSON_COMPACT);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    Saver saver = {.arrays = arrays,
                   .users = shelf_peek(&(Shelf){.arrays = arrays}, USER_IDS_ARRAY),
                   .shapes = shapes,
                   .record = record_text,
                   .bytes = bytes};
    bool saved = store_transact(store, insert_version, &saver, error) &&
                 save_chunks(store, &saver, watch, error) &&
                 save_users(store, &saver, watch, error) &&
                 store_transact(store, set_record, &saver, error);
    return saved ? (uint32_t)saver.version : 0;
}
