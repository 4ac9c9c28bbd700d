// The input's first byte picks a stored version, and each 8 bytes after it are an Edit. Some edits
// spoil the stored rows, whose checksums are then put right. The others reshape the arrays that
// were loaded, as a faulty writer might have. The model must be refused as damaged, or answer.
#include <zlib.h>

#include "storage/models/format.h"
#include "storage/versions.h"
#include "tests/fuzz/target.h"

typedef enum {
    SPOIL_SHAPE,
    SPOIL_OPTION,
    SPOIL_CHUNK,
    SPOIL_USER,
    SET_VALUE,
    SET_ROWS,
    SET_COLUMNS,
    MOVE_ROW_START,
    SET_TYPE,
    EDIT_KINDS,
} EditKind;

typedef struct {
    uint8_t kind, which;
    uint16_t place;
    uint32_t value;
} Edit;

enum { MOST_EDITS = 32, MOST_ROWS = 300, MOST_COLUMNS = 70 };

// ---- Stored rows

static json_t *read_json(sqlite3 *db, const char *sql, uint32_t version) {
    g_autofree char *text = NULL;
    Error error;
    must(sql_text(db, sql, SQL_ARGS(SQL_INT(version)), &text, &error), &error);
    return json_loads(text, 0, NULL);
}

static void set_member(json_t *object, size_t place, uint32_t value) {
    void *member = json_object_iter(object);
    for (size_t i = 0; i < place % json_object_size(object); i++)
        member = json_object_iter_next(object, member);
    json_object_iter_set_new(object, member,
                             json_is_boolean(json_object_iter_value(member))
                                 ? json_boolean(value & 1)
                                 : json_integer(value));
}

static void spoil_description(sqlite3 *db, uint32_t version, Edit edit) {
    json_auto_t *shapes = read_json(db, "SELECT arrays FROM versions WHERE version = ?", version);
    json_auto_t *record = read_json(db, "SELECT record FROM versions WHERE version = ?", version);
    set_member(edit.kind == SPOIL_SHAPE
                   ? json_array_get(shapes, edit.which % json_array_size(shapes))
                   : json_object_get(record, "options"),
               edit.place, edit.value);
    g_autofree char *shapes_text = json_dumps(shapes, JSON_COMPACT);
    json_object_set_new(record, "checksum", json_integer(version_checksum(shapes_text, record)));
    g_autofree char *record_text = json_dumps(record, JSON_COMPACT);
    Error error;
    must(sql_run(db, "UPDATE versions SET arrays = ?, record = ? WHERE version = ?",
                 SQL_ARGS(SQL_TEXT(shapes_text), SQL_TEXT(record_text), SQL_INT(version)), &error),
         &error);
}

// Overwrites one value of a row. The place past its last value cuts the row short instead.
static void spoil_bytes(sqlite3 *db, const char *table, uint32_t version, Edit edit) {
    g_autofree char *select =
        g_strdup_printf("SELECT bytes, rowid FROM %s WHERE version = %u AND position = %u", table,
                        version, edit.which);
    Error error;
    g_autoptr(sqlite3_stmt) row = sql_prepare(db, select, &error);
    if (sqlite3_step(row) != SQLITE_ROW || sqlite3_column_bytes(row, 0) < VALUE_BYTES)
        return;
    size_t size = (size_t)sqlite3_column_bytes(row, 0);
    size_t place = edit.place % (size / VALUE_BYTES + 1);
    g_autofree uint32_t *values = g_memdup2(sqlite3_column_blob(row, 0), size);
    if (place < size / VALUE_BYTES)
        values[place] = edit.value;
    else
        size = edit.value % size;
    g_autofree char *update =
        g_strdup_printf("UPDATE %s SET bytes = ?, checksum = ? WHERE rowid = ?", table);
    must(sql_run(db, update,
                 SQL_ARGS(SQL_BLOB(values, size), SQL_INT(crc32_z(0, (const Bytef *)values, size)),
                          SQL_INT(sqlite3_column_int64(row, 1))),
                 &error),
         &error);
}

static Trained *load_spoilt(sqlite3 *db, uint32_t version, const Edit *edits, size_t count,
                            Error *error) {
    must(sql_script(db, "BEGIN", error), error);
    for (const Edit *edit = edits; edit < edits + count; edit++)
        if (edit->kind <= SPOIL_OPTION)
            spoil_description(db, version, *edit);
        else if (edit->kind <= SPOIL_USER)
            spoil_bytes(db, edit->kind == SPOIL_CHUNK ? "version_chunks" : "version_users", version,
                        *edit);
    Trained *trained = version_load(db, version, error);
    g_assert(sqlite3_exec(db, "ROLLBACK", NULL, NULL, NULL) == SQLITE_OK);
    return trained;
}

// ---- Arrays

// Loading keeps live ids to those of the database, and opening takes memory by the highest.
static uint32_t value_for(const Array *array, uint32_t value) {
    return array->type == ARRAY_ID && value != NO_ID ? value % 4096 : value;
}

// Adds a copy of `old` that has the edits which name it. What it gains is zero.
static void add_edited(Arrays *arrays, const Array *old, const Edit *edits, size_t count,
                       size_t n_arrays) {
    size_t index = arrays->count;
    Array shape = *old;
    for (const Edit *edit = edits; edit < edits + count; edit++)
        if (edit->which % n_arrays != index)
            continue;
        else if (edit->kind == SET_ROWS)
            shape.rows = edit->value % MOST_ROWS;
        else if (edit->kind == SET_COLUMNS)
            shape.columns = edit->value % MOST_COLUMNS;
        else if (edit->kind == SET_TYPE)
            shape.type = edit->value & 1 ? ARRAY_ID : ARRAY_FLOAT;

    g_autofree uint32_t *start = g_new(uint32_t, shape.rows + 1);
    for (uint32_t row = 0; row <= shape.rows; row++)
        start[row] = array_offset(old, MIN(row, old->rows));
    Array *array = old->start
                       ? arrays_add_ragged(arrays, old->name, shape.type, shape.rows, start, NULL)
                       : arrays_add(arrays, old->name, shape.type, shape.rows, shape.columns, NULL);
    size_t length = array_length(array);
    memcpy(array->values, old->values, MIN(length, array_length(old)) * VALUE_BYTES);

    for (const Edit *edit = edits; length && edit < edits + count; edit++)
        if (edit->which % n_arrays != index)
            continue;
        else if (edit->kind == SET_VALUE)
            ((uint32_t *)array->values)[edit->place % length] = value_for(array, edit->value);
        else if (edit->kind == MOVE_ROW_START && array->start && array->rows > 1) {
            uint32_t *moved = array->start + 1 + edit->place % (array->rows - 1);
            *moved = moved[-1] + edit->value % (moved[1] - moved[-1] + 1);
        }
}

static Trained *reopen(const Trained *loaded, const Edit *edits, size_t count, Error *error) {
    Arrays arrays = {0};
    for (size_t i = 0; i < loaded->arrays.count; i++)
        add_edited(&arrays, loaded->arrays.all[i], edits, count, loaded->arrays.count);
    return trained_open(loaded->model, &loaded->options, &arrays, error);
}

// ---- Queries

static void check_page(const Desk *desk, Page page) {
    for (size_t i = 0; i < page.count; i++)
        g_assert(view_recommendable(desk->view, page.items[i].item));
}

static void question(Site *site, const Trained *trained) {
    g_autoptr(Hold) hold = live_hold(store_live(site->app->store));
    g_auto(Memo) memo = {0};
    Desk desk = {hold_view(hold), trained, g_get_real_time(), &memo, &site->arena};
    Id items[] = {view_find_node(desk.view, "i1"), view_find_node(desk.view, "late")};
    Query query = {.user = view_find_user(desk.view, "u0"), .k = 3, .explain = true};
    check_page(&desk, query_recommend(&desk, &query));
    check_page(&desk, query_similar(&desk, &query, (Ids){1, items}));
    query_predict(&desk, &query, (Ids){2, items});
    query.user = NO_ID;
    check_page(&desk, query_recommend(&desk, &query));
    query.history = (Ids){2, items};
    check_page(&desk, query_recommend(&desk, &query));
}

void fuzz_model(Site *site, Input input) {
    if (input.size == 0)
        return;
    int64_t n_versions = 0;
    Error error;
    must(sql_int(site->spare, "SELECT count(*) FROM versions", NULL, &n_versions, &error), &error);
    Edit edits[MOST_EDITS];
    size_t count = MIN((input.size - 1) / sizeof(Edit), MOST_EDITS);
    memcpy(edits, input.bytes + 1, count * sizeof(Edit));
    for (size_t i = 0; i < count; i++)
        edits[i].kind %= EDIT_KINDS;

    uint32_t version = 1 + (uint8_t)input.bytes[0] % n_versions;
    g_autoptr(Trained) loaded = load_spoilt(site->spare, version, edits, count, &error);
    g_autoptr(Trained) trained = loaded ? reopen(loaded, edits, count, &error) : NULL;
    if (trained)
        question(site, trained);
    else
        must(count > 0 && error.kind == ERROR_DAMAGED, &error);
}
