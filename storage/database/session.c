#include "storage/database/session.h"

#include <string.h>

bool session_run(Session *session, const char *sql, const SqlValue *arguments, Error *error) {
    sqlite3_stmt *statement = g_hash_table_lookup(session->statements, sql);
    if (!statement) {
        statement = sql_prepare(session->db, sql, error);
        if (!statement)
            return false;
        g_hash_table_insert(session->statements, (char *)sql, statement);
    }
    return sql_rerun(statement, arguments, error);
}

uint64_t session_number(Session *session, uint64_t count) {
    uint64_t first = session->draft->view.counts.sequence + 1;
    session->draft->view.counts.sequence += count;
    return first;
}

// ---- Rows

// Starting and ending a statement costs SQLite more than a row does, so rows go in several at once.
// OR FAIL spares it the journal that would undo part of a statement: the writer undoes it all.
enum { ROWS_TOGETHER = 32, MOST_COLUMNS = 5 };

typedef struct {
    const char *one, *many; // statements, for one row and for ROWS_TOGETHER
    size_t width, count;    // of the rows that wait
    SqlValue values[ROWS_TOGETHER * MOST_COLUMNS + 1];
} Insert;

#define TWICE(row) row "," row
#define INSERT(table, row)                                                                         \
    {                                                                                              \
        .one = "INSERT INTO " table " VALUES " row,                                                \
        .many = "INSERT OR FAIL INTO " table " VALUES " TWICE(TWICE(TWICE(TWICE(TWICE(row)))))     \
    }

// The row's text and blobs must last for ROWS_TOGETHER calls, or until insert_rest.
static bool insert_row(Session *session, Insert *insert, const SqlValue *row, Error *error) {
    SqlValue *values = insert->values + insert->count * insert->width;
    for (insert->width = 0; row[insert->width].type; insert->width++)
        values[insert->width] = row[insert->width];
    insert->count = (insert->count + 1) % ROWS_TOGETHER;
    return insert->count || session_run(session, insert->many, insert->values, error);
}

static bool insert_rest(Session *session, const Insert *insert, Error *error) {
    SqlValue row[MOST_COLUMNS + 1] = {0};
    for (size_t i = 0; i < insert->count; i++) {
        memcpy(row, insert->values + i * insert->width, insert->width * sizeof *row);
        if (!session_run(session, insert->one, row, error))
            return false;
    }
    return true;
}

bool session_put_batch(Session *session, uint64_t first, const Blob *batch, Error *error) {
    return session_run(
        session, "INSERT INTO batches VALUES (?, ?, ?)",
        SQL_ARGS(SQL_INT(first), SQL_INT(session->now), SQL_BLOB(batch->bytes, batch->size)),
        error);
}

bool session_put_items(Session *session, uint64_t first, const View *view, const Id *nodes,
                       size_t count, Error *error) {
    Insert insert = INSERT("items", "(?, ?, ?)");
    Blob blobs[ROWS_TOGETHER] = {0};
    bool stored = true;
    for (size_t i = 0; stored && i < count; i++) {
        Blob *blob = &blobs[i % ROWS_TOGETHER];
        pack_record(blob, state_record(view, nodes[i]));
        stored = insert_row(
            session, &insert,
            SQL_ARGS(SQL_INT(first + i), SQL_INT(nodes[i]), SQL_BLOB(blob->bytes, blob->size)),
            error);
    }
    stored = stored && insert_rest(session, &insert, error);
    for (size_t i = 0; i < ROWS_TOGETHER; i++)
        blob_clear(&blobs[i]);
    return stored;
}

bool session_put_facts(Session *session, uint64_t first, const View *view, const Triple *facts,
                       size_t count, Error *error) {
    Insert insert = INSERT("triples", "(?, ?, ?, ?, ?)");
    for (size_t i = 0; i < count; i++) {
        Triple fact = facts[i];
        if (!insert_row(session, &insert,
                        SQL_ARGS(SQL_INT(first + i), SQL_INT(fact.head), SQL_INT(fact.relation),
                                 SQL_INT(fact.tail), SQL_INT(state_has_fact(view, fact))),
                        error))
            return false;
    }
    return insert_rest(session, &insert, error);
}

bool session_prune(Session *session, uint64_t first, uint64_t last, Error *error) {
    const SqlValue *range = SQL_ARGS(SQL_INT(first), SQL_INT(last));
    return session_run(session,
                       "DELETE FROM items WHERE sequence IN (SELECT old.sequence"
                       " FROM items AS new CROSS JOIN items AS old USING (node)"
                       " WHERE new.sequence BETWEEN ? AND ? AND old.sequence < new.sequence)",
                       range, error) &&
           session_run(session,
                       "DELETE FROM triples WHERE sequence IN (SELECT old.sequence"
                       " FROM triples AS new CROSS JOIN triples AS old USING (head, relation, tail)"
                       " WHERE new.sequence BETWEEN ? AND ? AND old.sequence < new.sequence)",
                       range, error);
}

#define SWEEP(table)                                                                               \
    "DELETE FROM " table " WHERE sequence IN (SELECT sequence FROM imports CROSS JOIN " table      \
    " WHERE published IS NULL AND sequence BETWEEN first AND last)"

bool session_sweep(Session *session, Error *error) {
    return sql_script(session->db, SWEEP("batches"), error) &&
           sql_script(session->db, SWEEP("items"), error) &&
           sql_script(session->db, SWEEP("triples"), error) &&
           sql_script(session->db, "DELETE FROM imports WHERE published IS NULL", error);
}

// ---- Batches that changed

// Writes a batch anew with what memory still holds of it.
typedef struct {
    Session *session;
    uint64_t batch;
    GHashTable *stored; // its events, by the user who has them now
    Blob blob;
} Rewrite;

static History *list_of_current_user(void *context, Id user) {
    Rewrite *rewrite = context;
    return lists_get(rewrite->stored, view_current_user(&rewrite->session->draft->view, user));
}

static bool read_stored(void *context, sqlite3_stmt *row, Error *error) {
    Rewrite *rewrite = context;
    return unpack_batch(column_packed(row, 0), rewrite->batch, &rewrite->session->draft->view,
                        list_of_current_user, rewrite, error);
}

// The stored times say where in the history to look, however long it is.
static void repack_user(void *key, void *list, void *context) {
    Rewrite *rewrite = context;
    Draft *draft = rewrite->session->draft;
    History *stored = list;
    Id user = GPOINTER_TO_UINT(key);
    const History *history = state_history(&draft->view, user);
    history_sort(stored, &draft->scratch);
    for (uint32_t i = 0, end = 0; history && i < stored->count; i++) {
        uint32_t start = history_find(history, &stored->events[i]);
        if (start < end)
            continue;
        for (end = start;
             end < history->count && history_at(history, end)->batch == rewrite->batch;)
            end++;
        if (end > start)
            pack_events(&rewrite->blob, user, history, start, end - start);
    }
}

static bool replace_batch(Rewrite *rewrite, Error *error) {
    Blob *blob = &rewrite->blob;
    if (!blob->size)
        return session_run(rewrite->session, "DELETE FROM batches WHERE sequence = ?",
                           SQL_ARGS(SQL_INT(rewrite->batch)), error);
    pack_checksum(blob);
    return session_run(rewrite->session, "UPDATE batches SET events = ? WHERE sequence = ?",
                       SQL_ARGS(SQL_BLOB(blob->bytes, blob->size), SQL_INT(rewrite->batch)), error);
}

static bool rewrite_batch(Session *session, uint64_t batch, Error *error) {
    Rewrite rewrite = {.session = session, .batch = batch, .stored = lists_new()};
    bool read = sql_each(session->db, "SELECT events FROM batches WHERE sequence = ?",
                         SQL_ARGS(SQL_INT(batch)), read_stored, &rewrite, error);
    g_hash_table_foreach(rewrite.stored, repack_user, &rewrite);
    bool rewritten = read && replace_batch(&rewrite, error);
    g_hash_table_unref(rewrite.stored);
    blob_clear(&rewrite.blob);
    return rewritten;
}

static bool flush_batches(Session *session, Error *error) {
    GArray *list = draft_changed_batches(session->draft);
    for (guint i = 0; i < list->len; i++)
        if (!rewrite_batch(session, g_array_index(list, uint64_t, i), error))
            return false;
    g_array_set_size(list, 0);
    return true;
}

// ---- The rest of a draft

static bool flush_names(Session *session, NameKind kind, Error *error) {
    static const Insert INSERTS[NAME_KINDS] = {[NAMES_USERS] = INSERT("users", "(?, ?)"),
                                               [NAMES_NODES] = INSERT("nodes", "(?, ?)"),
                                               [NAMES_RELATIONS] = INSERT("relations", "(?, ?)"),
                                               [NAMES_TYPES] = INSERT("types", "(?, ?)")};
    const Names *names = &session->draft->view.names[kind];
    if (session->saved[kind] == names->count)
        return true;
    Insert insert = INSERTS[kind];
    for (Id *id = &session->saved[kind]; *id < names->count; ++*id)
        if (!insert_row(session, &insert, SQL_ARGS(SQL_INT(*id), SQL_TEXT(names_text(names, *id))),
                        error))
            return false;
    return insert_rest(session, &insert, error);
}

static bool flush_catalogue(Session *session, Error *error) {
    Draft *draft = session->draft;
    GArray *items = draft->changed_items, *facts = draft->changed_facts;
    uint64_t count = items->len + facts->len, first = session_number(session, count);
    bool stored =
        !count ||
        (session_put_items(session, first, &draft->view, (Id *)items->data, items->len, error) &&
         session_put_facts(session, first + items->len, &draft->view, (Triple *)facts->data,
                           facts->len, error) &&
         session_prune(session, first, first + count - 1, error));
    g_array_set_size(items, 0);
    g_array_set_size(facts, 0);
    return stored;
}

bool session_flush(Session *session, Error *error) {
    draft_settle(session->draft);
    for (NameKind kind = 0; kind < NAME_KINDS; kind++)
        if (!flush_names(session, kind, error))
            return false;
    return flush_catalogue(session, error) && flush_batches(session, error);
}
