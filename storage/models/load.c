// Reads a version back. Nothing stored is trusted: every length is checked before it is used.
#include <zlib.h>

#include "storage/models/format.h"
#include "storage/models/options_json.h"
#include "storage/versions.h"

enum { WIDE_ROW = 1 << 16 }; // more values than any model keeps for one user

// The bytes of one user's row, or of the chunks one after another.
typedef struct {
    const char *next;
    size_t left;
    sqlite3_stmt *chunks; // where more come from; NULL for a user's row
} Source;

static bool damaged(Error *error, const char *fault) {
    return error_set(error, ERROR_DAMAGED, "%s", fault);
}

// The row's first two columns are a checksum and its bytes.
static bool source_fill(Source *source, sqlite3_stmt *row, Error *error) {
    source->next = sqlite3_column_blob(row, 1);
    source->left = (size_t)sqlite3_column_bytes(row, 1);
    return (int64_t)crc32_z(0, (const Bytef *)source->next, source->left) ==
               sqlite3_column_int64(row, 0) ||
           damaged(error, "a checksum does not match");
}

// Chunks end between rows, so no read spans two.
static bool source_read(Source *source, void *values, size_t count, Error *error) {
    size_t size = count * VALUE_BYTES;
    if (size == 0)
        return true;
    if (source->left == 0 && source->chunks) {
        int status = sqlite3_step(source->chunks);
        if (status != SQLITE_ROW && status != SQLITE_DONE)
            return sql_fail(sqlite3_db_handle(source->chunks), error);
        if (status == SQLITE_ROW && !source_fill(source, source->chunks, error))
            return false;
    }
    if (source->left < size)
        return damaged(error, "some of its values are missing");
    memcpy(values, source->next, size);
    source->next += size;
    source->left -= size;
    return true;
}

// Until its last row is read, a ragged array's last start holds the room that it has.
static bool read_row(Source *source, Array *array, uint32_t row, Error *error) {
    uint32_t length = array->columns;
    size_t offset = array_offset(array, row);
    if (array->start) {
        if (!source_read(source, &length, 1, error))
            return false;
        if (length > array_length(array) - offset)
            return damaged(error, "a row is longer than its array");
        array->start[row + 1] = offset + length;
    }
    return source_read(source, (char *)array->values + offset * VALUE_BYTES, length, error);
}

static void blank_row(Array *array, uint32_t row) {
    if (array->start)
        array->start[row + 1] = array->start[row];
    else if (array->type == ARRAY_ID)
        memset((Id *)array->values + array_offset(array, row), 0xff, array->columns * sizeof(Id));
}

static bool is_size(json_int_t value) {
    return value >= 0 && value < UINT32_MAX;
}

typedef struct {
    const Model *model;
    Options options;
    Arrays arrays;
    uint32_t n_users, next_user;

    // What the database holds, which bounds what the version may claim.
    int64_t stored_values, user_limit, node_limit, relation_limit;
} Loader;

static bool read_bounds(void *context, sqlite3_stmt *row, Error *error G_GNUC_UNUSED) {
    Loader *loader = context;
    loader->stored_values = sqlite3_column_int64(row, 0) / VALUE_BYTES;
    loader->user_limit = sqlite3_column_int64(row, 1);
    loader->node_limit = sqlite3_column_int64(row, 2);
    loader->relation_limit = sqlite3_column_int64(row, 3);
    return true;
}

static bool find_bounds(sqlite3 *db, uint32_t version, Loader *loader, Error *error) {
    return sql_each(db,
                    "SELECT (SELECT total(length(bytes)) FROM version_chunks WHERE version = ?1)"
                    " + (SELECT total(length(bytes)) FROM version_users WHERE version = ?1),"
                    " (SELECT max(id) + 1 FROM users), (SELECT max(id) + 1 FROM nodes),"
                    " (SELECT max(id) + 1 FROM relations)",
                    SQL_ARGS(SQL_INT(version)), read_bounds, loader, error);
}

// Erased users have no stored rows, and they may be all the users that there were.
static bool could_be_stored(const Loader *loader, int64_t rows, int64_t columns, bool per_user) {
    return per_user ? rows <= loader->user_limit && columns <= loader->stored_values + WIDE_ROW
                    : rows <= loader->stored_values / MAX(columns, 1);
}

static bool allocate_array(json_t *shape, Loader *loader, Error *error) {
    const char *name, *type_name;
    json_int_t rows, columns, length;
    int ragged, per_user;
    if (json_unpack(shape, "{s:s, s:s, s:I, s:I, s:b, s:I, s:b}", "name", &name, "type", &type_name,
                    "rows", &rows, "columns", &columns, "ragged", &ragged, "length", &length,
                    "per_user", &per_user) != 0 ||
        !is_size(rows) || !is_size(columns) || !is_size(length))
        return damaged(error, "its list of arrays does not read");
    if (!could_be_stored(loader, rows, columns, per_user))
        return damaged(error, "an array is larger than what is stored");

    ArrayType type = strcmp(type_name, "id") == 0 ? ARRAY_ID : ARRAY_FLOAT;
    g_autofree uint32_t *start = ragged ? g_new0(uint32_t, rows + 1) : NULL;
    if (start && rows)
        start[rows] = MIN(length, loader->stored_values);
    Array *array = start ? arrays_add_ragged(&loader->arrays, name, type, rows, start, NULL)
                         : arrays_add(&loader->arrays, name, type, rows, columns, NULL);
    array->per_user = per_user;
    return true;
}

static bool read_description(void *context, sqlite3_stmt *row, Error *error) {
    Loader *loader = context;
    if (sqlite3_column_int64(row, 0) != VERSION_FORMAT)
        return error_set(error, ERROR_DAMAGED, "it has format %lld, and this kgrec reads %d",
                         sqlite3_column_int64(row, 0), VERSION_FORMAT);
    const char *shapes_text = (const char *)sqlite3_column_text(row, 1);
    json_auto_t *shapes = json_loads(shapes_text, 0, NULL);
    json_auto_t *record = json_loads((const char *)sqlite3_column_text(row, 2), 0, NULL);
    if (!shapes || !record ||
        json_integer_value(json_object_get(record, "checksum")) !=
            version_checksum(shapes_text, record))
        return damaged(error, "the checksum of its description does not match");

    loader->model = model_from_json(record, &loader->options, error);
    if (!loader->model) {
        error->kind = ERROR_DAMAGED;
        return false;
    }
    for (size_t i = 0; i < json_array_size(shapes); i++)
        if (!allocate_array(json_array_get(shapes, i), loader, error))
            return false;
    return true;
}

static bool read_chunks(sqlite3 *db, uint32_t version, Arrays *arrays, Error *error) {
    g_autoptr(sqlite3_stmt) chunks = sql_prepare(
        db, "SELECT checksum, bytes FROM version_chunks WHERE version = ? ORDER BY position",
        error);
    if (!chunks)
        return false;
    sqlite3_bind_int64(chunks, 1, version);
    Source source = {.chunks = chunks};
    for (size_t i = 0; i < arrays->count; i++)
        for (uint32_t row = 0; !arrays->all[i]->per_user && row < arrays->all[i]->rows; row++)
            if (!read_row(&source, arrays->all[i], row, error))
                return false;
    return true;
}

// A user with no row was erased.
static void blank_users_before(Loader *loader, uint32_t position) {
    for (; loader->next_user < position; loader->next_user++)
        for (size_t i = 0; i < loader->arrays.count; i++)
            if (loader->arrays.all[i]->per_user)
                blank_row(loader->arrays.all[i], loader->next_user);
}

static bool read_user(void *context, sqlite3_stmt *row, Error *error) {
    Loader *loader = context;
    int64_t position = sqlite3_column_int64(row, 2);
    if (position < loader->next_user || position >= loader->n_users)
        return damaged(error, "a user's row is out of place");
    blank_users_before(loader, position);
    Source source = {0};
    if (!source_fill(&source, row, error))
        return false;
    for (size_t i = 0; i < loader->arrays.count; i++)
        if (loader->arrays.all[i]->per_user &&
            !read_row(&source, loader->arrays.all[i], position, error))
            return false;
    loader->next_user++;
    return true;
}

// Dense ids follow the order of live ones, so the order by user is the order by position.
static bool read_users(sqlite3 *db, uint32_t version, Loader *loader, Error *error) {
    const Array *users = shelf_peek(&(Shelf){.arrays = &loader->arrays}, USER_IDS_ARRAY);
    loader->n_users = users ? users->rows : 0;
    for (size_t i = 0; i < loader->arrays.count; i++)
        if (loader->arrays.all[i]->per_user && loader->arrays.all[i]->rows != loader->n_users)
            return damaged(error, "its arrays disagree on the number of users");
    if (!sql_each(db,
                  "SELECT checksum, bytes, position FROM version_users WHERE version = ?"
                  " ORDER BY user",
                  SQL_ARGS(SQL_INT(version)), read_user, loader, error))
        return false;
    blank_users_before(loader, loader->n_users);
    return true;
}

static bool check_live_ids(const Loader *loader, Error *error) {
    Shelf shelf = {.arrays = &loader->arrays, .error = error};
    shelf_ids(&shelf, USER_IDS_ARRAY, ANY_SIZE, 1, loader->user_limit, true);
    shelf_ids(&shelf, "node_ids", ANY_SIZE, 1, loader->node_limit, false);
    shelf_ids(&shelf, "relation_ids", ANY_SIZE, 1, loader->relation_limit, false);
    return !shelf.failed;
}

Trained *version_load(sqlite3 *db, uint32_t version, Error *error) {
    Loader loader = {0};
    bool read =
        find_bounds(db, version, &loader, error) &&
        sql_each(
            db, "SELECT format, arrays, record FROM versions WHERE version = ? AND record NOT NULL",
            SQL_ARGS(SQL_INT(version)), read_description, &loader, error) &&
        (loader.model || error_set(error, ERROR_NOT_FOUND, "it is not stored")) &&
        read_chunks(db, version, &loader.arrays, error) &&
        read_users(db, version, &loader, error) && check_live_ids(&loader, error);
    Trained *trained =
        read ? trained_open(loader.model, &loader.options, &loader.arrays, error) : NULL;
    arrays_clear(&loader.arrays);
    if (!trained)
        error_prefix(error, "model version %u does not load: ", version);
    return trained;
}

static bool verify_version(void *context, sqlite3_stmt *row, Error *error) {
    g_autoptr(Trained) trained =
        version_load(sqlite3_db_handle(row), sqlite3_column_int64(row, 0), error);
    ++*(size_t *)context;
    return trained != NULL;
}

bool versions_verify(sqlite3 *db, size_t *count, Error *error) {
    *count = 0;
    return sql_each(db, "SELECT version FROM versions WHERE record NOT NULL", NULL, verify_version,
                    count, error);
}
