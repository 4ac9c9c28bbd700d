#include "storage/database/replay.h"

static const char *const NAME_TABLES[NAME_KINDS] = {[NAMES_USERS] = "users",
                                                    [NAMES_NODES] = "nodes",
                                                    [NAMES_RELATIONS] = "relations",
                                                    [NAMES_TYPES] = "types"};

// One catching up.
typedef struct {
    sqlite3 *db;
    Draft *draft;
    int64_t held; // the sequence number of the View that it starts from
    Arena arena;
    NameKind kind;       // whose names are being read
    GHashTable *pending; // user -> History: the events read so far
    int64_t next;        // the first number beyond the ranges read so far
} Pass;

// The row of the table `state`.
typedef struct {
    int64_t sequence, data_sequence, heartbeat;
    bool has_catalogue;
    char *event_types;
    char erasure_key[ERASURE_KEY_LENGTH + 1];
} State;

void replay_init(Replay *replay, const char *event_types) {
    *replay = (Replay){.live = live_new(),
                       .draft = draft_new(),
                       .given_types = g_strdup(event_types),
                       .types = g_ptr_array_new_with_free_func((GDestroyNotify)event_types_free)};
}

void replay_clear(Replay *replay) {
    draft_free(replay->draft);
    live_free(replay->live);
    g_ptr_array_unref(replay->types);
    g_free(replay->given_types);
    g_free(replay->types_text);
}

void replay_blank(Replay *replay, EventTypes *types) {
    g_ptr_array_add(replay->types, types);
    draft_begin(replay->draft, replay->live, live_current(replay->live));
    draft_restart(replay->draft, types);
    draft_publish(replay->draft, replay->live);
}

static const char *column_text(sqlite3_stmt *row, int column) {
    bool is_text = sqlite3_column_type(row, column) == SQLITE_TEXT;
    return is_text ? (const char *)sqlite3_column_text(row, column) : NULL;
}

// NO_ID unless the column holds an id of that kind.
static Id column_id(const Pass *pass, sqlite3_stmt *row, int column, NameKind kind) {
    uint64_t id = (uint64_t)sqlite3_column_int64(row, column);
    return id < pass->draft->view.names[kind].count ? (Id)id : NO_ID;
}

// ---- Names, and changes to what is held

static bool read_name(void *context, sqlite3_stmt *row, Error *error) {
    Pass *pass = context;
    const char *name = column_text(row, 1);
    bool readable = name ? g_utf8_validate(name, -1, NULL) : pass->kind == NAMES_USERS;
    return (readable &&
            draft_append_name(pass->draft, pass->kind, name) == sqlite3_column_int64(row, 0)) ||
           stored_damage(error, "a name");
}

static bool read_names(Pass *pass, Error *error) {
    for (pass->kind = 0; pass->kind < NAME_KINDS; pass->kind++) {
        g_autofree char *sql = g_strdup_printf("SELECT id, name FROM %s WHERE id >= ? ORDER BY id",
                                               NAME_TABLES[pass->kind]);
        Id known = pass->draft->view.names[pass->kind].count;
        if (!sql_each(pass->db, sql, SQL_ARGS(SQL_INT(known)), read_name, pass, error))
            return false;
    }
    return true;
}

static bool read_erasure(void *context, sqlite3_stmt *row, Error *error) {
    Pass *pass = context;
    const char *digest = column_text(row, 0);
    if (digest)
        draft_remember_erasure(pass->draft, digest, sqlite3_column_int64(row, 1));
    return digest || stored_damage(error, "an erasure");
}

static bool read_deletion(Pass *pass, Packed packed, Error *error) {
    Selection selection;
    if (!unpack_selection(packed, &pass->draft->view, &pass->arena, &selection, error))
        return false;
    if (pass->held)
        draft_delete_events(pass->draft, &selection, false);
    return true;
}

static bool read_batch(void *context, sqlite3_stmt *row, Error *error) {
    Pass *pass = context;
    return unpack_batch(column_packed(row, 1), (uint64_t)sqlite3_column_int64(row, 0),
                        &pass->draft->view, lists_get, pass->pending, error);
}

// Which of the user's events the merge dropped as repeats depends on events that may not be held,
// so they are all read again from their batches, which the merge rewrote.
static bool read_merge(Pass *pass, Id user, Id into, Error *error) {
    g_array_set_size(pass->draft->changed_batches, 0);
    draft_empty_history(pass->draft, user);
    draft_merge_user(pass->draft, user, into);
    const GArray *batches = draft_changed_batches(pass->draft);
    for (guint i = 0; i < batches->len; i++)
        if (!sql_each(pass->db, "SELECT sequence, events FROM batches WHERE sequence = ?",
                      SQL_ARGS(SQL_INT(g_array_index(batches, uint64_t, i))), read_batch, pass,
                      error))
            return false;
    return true;
}

static bool is_unmerged(const Pass *pass, Id user) {
    return user != NO_ID && !table_get(pass->draft->view.users, user)->merged_into;
}

static bool read_revision(void *context, sqlite3_stmt *row, Error *error) {
    Pass *pass = context;
    if (sqlite3_column_type(row, 0) == SQLITE_NULL)
        return read_deletion(pass, column_packed(row, 2), error);
    bool erases = sqlite3_column_type(row, 1) == SQLITE_NULL;
    Id user = column_id(pass, row, 0, NAMES_USERS), into = column_id(pass, row, 1, NAMES_USERS);
    if (!is_unmerged(pass, user) || (!erases && (!is_unmerged(pass, into) || into == user)))
        return stored_damage(error, "a merge or an erasure");
    if (!erases)
        return read_merge(pass, user, into, error);
    draft_erase_user(pass->draft, user);
    return true;
}

// ---- New rows

static gboolean add_pending(void *key, void *list, void *context) {
    Pass *pass = context;
    Id user = GPOINTER_TO_UINT(key);
    history_sort(list, &pass->arena);
    // The file holds no repeats, but after a merge some batches are read again.
    if (pass->held)
        draft_drop_repeats(pass->draft, user, list);
    draft_add_events(pass->draft, user, list);
    return true;
}

static bool read_item(void *context, sqlite3_stmt *row, Error *error) {
    Pass *pass = context;
    const View *view = &pass->draft->view;
    Id node = column_id(pass, row, 0, NAMES_NODES), n_nodes = view_node_limit(view);
    Record record;
    arena_reset(&pass->arena);
    if (!unpack_record(column_packed(row, 1), view, &pass->arena, &record, error))
        return false;
    if (node != NO_ID)
        draft_set_record(pass->draft, node, record);
    // The nodes that its attributes lead to were stored with it.
    return (node != NO_ID && view_node_limit(view) == n_nodes) || stored_damage(error, "an item");
}

static bool read_triple(void *context, sqlite3_stmt *row, Error *error) {
    Pass *pass = context;
    Triple fact = {column_id(pass, row, 0, NAMES_NODES), column_id(pass, row, 1, NAMES_RELATIONS),
                   column_id(pass, row, 2, NAMES_NODES)};
    if (fact.head == NO_ID || fact.relation == NO_ID || fact.tail == NO_ID)
        return stored_damage(error, "a triple");
    draft_set_fact(pass->draft, fact, sqlite3_column_int(row, 3));
    g_array_set_size(pass->draft->changed_facts, 0); // it is stored already
    return true;
}

#define IN_RANGE " WHERE sequence BETWEEN ? AND ? ORDER BY sequence"

static bool read_range(Pass *pass, int64_t first, int64_t last, Error *error) {
    const SqlValue *range = SQL_ARGS(SQL_INT(first), SQL_INT(last));
    return sql_each(pass->db, "SELECT sequence, events FROM batches" IN_RANGE, range, read_batch,
                    pass, error) &&
           sql_each(pass->db, "SELECT node, record FROM items" IN_RANGE, range, read_item, pass,
                    error) &&
           sql_each(pass->db, "SELECT head, relation, tail, present FROM triples" IN_RANGE, range,
                    read_triple, pass, error);
}

static bool read_late_import(void *context, sqlite3_stmt *row, Error *error) {
    return read_range(context, sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1), error);
}

static bool read_around_import(void *context, sqlite3_stmt *row, Error *error) {
    Pass *pass = context;
    int64_t first = pass->next;
    pass->next = sqlite3_column_int64(row, 1);
    return read_range(pass, first, sqlite3_column_int64(row, 0), error);
}

// An import that was under way last time lies before `held`, and one under way now is passed over.
static bool read_changes(Pass *pass, Error *error) {
    sqlite3 *db = pass->db;
    const SqlValue *held = SQL_ARGS(SQL_INT(pass->held));
    pass->next = pass->held + 1;
    return read_names(pass, error) &&
           sql_each(db, "SELECT digest, time FROM erasures WHERE sequence > ?", held, read_erasure,
                    pass, error) &&
           sql_each(db,
                    "SELECT user, into_user, selection FROM revisions WHERE sequence > ?"
                    " ORDER BY sequence",
                    held, read_revision, pass, error) &&
           sql_each(db, "SELECT first, last FROM imports WHERE first <= ?1 AND published > ?1",
                    held, read_late_import, pass, error) &&
           sql_each(db,
                    "SELECT first - 1, last + 1 FROM imports WHERE first > ? AND published IS NULL"
                    " ORDER BY id",
                    held, read_around_import, pass, error) &&
           read_range(pass, pass->next, INT64_MAX, error);
}

// ---- The whole

static bool read_state(void *context, sqlite3_stmt *row, G_GNUC_UNUSED Error *error) {
    State *state = context;
    *state = (State){.sequence = sqlite3_column_int64(row, 0),
                     .data_sequence = sqlite3_column_int64(row, 1),
                     .heartbeat = sqlite3_column_int64(row, 2),
                     .has_catalogue = sqlite3_column_int(row, 3)};
    const char *key = column_text(row, 5);
    if (key && g_strlcpy(state->erasure_key, key, sizeof state->erasure_key) == ERASURE_KEY_LENGTH)
        state->event_types = g_strdup(column_text(row, 4));
    return true;
}

static bool read_token(sqlite3 *db, int64_t sequence, int64_t *token, Error *error) {
    *token = 0;
    return sql_int(db,
                   "SELECT token FROM starts WHERE sequence <= ? ORDER BY sequence DESC LIMIT 1",
                   SQL_ARGS(SQL_INT(sequence)), token, error);
}

// `types` is given in order to load afresh.
static bool advance(Replay *replay, sqlite3 *db, const State *state, const EventTypes *types,
                    Error *error) {
    Draft *draft = replay->draft;
    Counts *counts = &draft->view.counts;
    draft_begin(draft, replay->live, live_current(replay->live));
    if (types)
        draft_restart(draft, types);
    Pass pass = {.db = db, .draft = draft, .held = (int64_t)counts->sequence};
    pass.pending = lists_new();
    int64_t token;
    bool read = read_changes(&pass, error) && read_token(db, state->sequence, &token, error);
    if (read) {
        g_hash_table_foreach_remove(pass.pending, add_pending, &pass);
        g_strlcpy(draft->view.erasure_key, state->erasure_key, sizeof draft->view.erasure_key);
        draft->catalogue_changed |= counts->has_catalogue != state->has_catalogue;
        counts->has_catalogue = state->has_catalogue;
        counts->sequence = (uint64_t)state->sequence;
        counts->data_sequence = (uint64_t)state->data_sequence;
        draft_publish(draft, replay->live);
        replay->token = token;
    }
    draft_discard(draft);
    g_hash_table_unref(pass.pending);
    arena_clear(&pass.arena);
    return read;
}

static bool load_afresh(Replay *replay, sqlite3 *db, const State *state, const char *types_text,
                        Error *error) {
    g_autoptr(EventTypes) types = event_types_parse(types_text, error);
    if (!types || !advance(replay, db, state, types, error))
        return false;
    g_ptr_array_add(replay->types, g_steal_pointer(&types));
    g_free(replay->types_text);
    replay->types_text = g_strdup(types_text);
    return true;
}

bool replay_catch_up(Replay *replay, sqlite3 *db, Error *error) {
    State state = {0};
    int64_t token, held = (int64_t)live_current(replay->live)->counts.sequence;
    bool read = sql_each(db,
                         "SELECT sequence, data_sequence, heartbeat, has_catalogue, event_types,"
                         " erasure_key FROM state LIMIT 1",
                         NULL, read_state, &state, error);
    g_autofree char *stored_types = state.event_types;
    if (!read || !read_token(db, held, &token, error))
        return false;
    if (!stored_types || state.sequence < 0)
        return stored_damage(error, "its state");

    const char *types_text = replay->given_types ? replay->given_types : stored_types;
    bool continues = state.sequence >= held && token == replay->token &&
                     g_strcmp0(types_text, replay->types_text) == 0;
    if (!continues)
        read = load_afresh(replay, db, &state, types_text, error);
    else if (state.sequence > held)
        read = advance(replay, db, &state, NULL, error);
    if (read)
        replay->heartbeat = state.heartbeat;
    return read;
}
