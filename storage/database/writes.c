#include "storage/database/writes.h"

// ---- Checks

static bool selection_check(const EventSelection *selection, Error *error) {
    return selection->import || selection->item || selection->type || selection->after != NO_TIME ||
           selection->before != NO_TIME ||
           error_set(error, ERROR_INVALID,
                     "say which events to delete, with at least one of import, item, type, after "
                     "and before");
}

static bool element_check(const Write *write, size_t i, Time now, Error *error) {
    if (write->kind == WRITE_EVENTS)
        return event_check(&write->events[i], now, error);
    if (write->kind == WRITE_PUT_ITEMS || write->kind == WRITE_PATCH_ITEMS)
        return item_check(&write->items[i], error);
    return triple_check(&write->triples[i], error);
}

static bool name_element(const Write *write, size_t i, Error *error) {
    return write->count > 1 && error_prefix(error, "[%zu]: ", i);
}

bool write_check(const Write *write, Error *error) {
    switch (write->kind) {
    case WRITE_DELETE_ITEM:
        return name_check("item", write->name, error);
    case WRITE_ERASE_USER:
        return name_check("user", write->name, error);
    case WRITE_MERGE_USER:
        return name_check("user", write->name, error) && name_check("into", write->into, error);
    case WRITE_DELETE_EVENTS:
        return selection_check(&write->selection, error);
    default:
        break;
    }
    Time now = g_get_real_time();
    for (size_t i = 0; i < write->count; i++)
        if (!element_check(write, i, now, error))
            return name_element(write, i, error);
    return true;
}

bool check_history_size(const View *view, Id user, const History *added, Error *error) {
    return history_bytes(state_history(view, user)) + history_bytes(added) <= MAX_HISTORY_BYTES ||
           error_set(error, ERROR_TOO_LARGE,
                     "one user's events would take over %d bytes; delete old ones first",
                     MAX_HISTORY_BYTES);
}

bool check_type_count(const View *view, Error *error) {
    return view->names[NAMES_TYPES].count <= MAX_EVENT_TYPES ||
           error_set(error, ERROR_TOO_LARGE,
                     "there would be over %d event types; use one of those that exist",
                     MAX_EVENT_TYPES);
}

// ---- Events

typedef struct {
    Id user;
    Event event;
} Posted;

static int by_user(const void *a, const void *b, G_GNUC_UNUSED void *context) {
    return id_compare(&((const Posted *)a)->user, &((const Posted *)b)->user);
}

static Id intern_user(Draft *draft, const char *name) {
    return view_current_user(&draft->view, draft_intern(draft, NAMES_USERS, name));
}

// Leaves out what an erased user did before the erasure. Returns how many are left.
static size_t intern_events(Session *session, const Write *write, uint64_t batch, Posted *posted) {
    Draft *draft = session->draft;
    size_t count = 0;
    for (const EventInput *input = write->events; input < write->events + write->count; input++) {
        if (input->time != NO_TIME && input->time <= state_erased_at(&draft->view, input->user))
            continue;
        Event event = event_of(input);
        event.time = input->time == NO_TIME ? session->now : input->time;
        event.item = draft_intern(draft, NAMES_NODES, input->item);
        event.type = draft_intern(draft, NAMES_TYPES, input->type ? input->type : "");
        event.batch = batch;
        posted[count++] = (Posted){intern_user(draft, input->user), event};
    }
    return count;
}

static bool add_events(Session *session, Write *write, Error *error) {
    Draft *draft = session->draft;
    uint64_t batch = session_number(session, 1);
    session->now++; // or equal events of two requests in one commit would be taken for repeats
    g_autofree Posted *posted = g_new(Posted, write->count);
    size_t count = intern_events(session, write, batch, posted);
    if (!check_type_count(&draft->view, error))
        return false;
    write->counts.erased = write->count - count;
    g_qsort_with_data(posted, (gint)count, sizeof *posted, by_user, NULL);

    g_auto(Blob) blob = {0};
    for (size_t i = 0; i < count;) {
        Id user = posted[i].user;
        g_auto(History) list = {0};
        for (; i < count && posted[i].user == user; i++)
            history_append(&list, &posted[i].event);
        write->counts.repeated += draft_drop_repeats(draft, user, &list);
        if (!list.count)
            continue;
        if (!check_history_size(&draft->view, user, &list, error))
            return false;
        history_sort(&list, &draft->scratch);
        pack_events(&blob, user, &list, 0, list.count);
        draft_add_events(draft, user, &list);
        write->counts.added += list.count;
    }
    if (!write->counts.added)
        return true;
    pack_checksum(&blob);
    return session_put_batch(session, batch, &blob, error);
}

static bool read_import_range(void *context, sqlite3_stmt *row, G_GNUC_UNUSED Error *error) {
    Selection *selection = context;
    selection->first_batch = (uint64_t)sqlite3_column_int64(row, 0);
    selection->last_batch = (uint64_t)sqlite3_column_int64(row, 1);
    return true;
}

static bool select_import(Session *session, int64_t import, Selection *selection, Error *error) {
    return sql_each(session->db,
                    "SELECT first, last FROM imports"
                    " WHERE id = ? AND kind = 'events' AND published IS NOT NULL",
                    SQL_ARGS(SQL_INT(import)), read_import_range, selection, error) &&
           (selection->first_batch ||
            error_set(error, ERROR_NOT_FOUND, "there is no import of events with the number %ld",
                      (long)import));
}

// An alias selects its own events only.
static void select_item(Draft *draft, Id node, Selection *selection) {
    const Record *record = state_record(&draft->view, node);
    size_t n_aliases = record ? record->item.n_aliases : 0;
    Id *items = arena_new(&draft->scratch, Id, n_aliases + 1);
    for (size_t i = 0; i <= n_aliases; i++)
        items[i] = i < n_aliases ? record->item.aliases[i] : node;
    selection->n_items = sort_unique(items, n_aliases + 1, sizeof *items, id_compare);
    selection->items = items;
}

static bool delete_events(Session *session, Write *write, Error *error) {
    const EventSelection *given = &write->selection;
    const Names *names = session->draft->view.names;
    Id item = given->item ? names_find(&names[NAMES_NODES], given->item) : NO_ID;
    Selection selection = {.last_batch = UINT64_MAX,
                           .type =
                               given->type ? names_find(&names[NAMES_TYPES], given->type) : NO_ID,
                           .after = given->after,
                           .before = given->before};
    if (given->import && !select_import(session, given->import, &selection, error))
        return false;
    if ((given->item && item == NO_ID) || (given->type && selection.type == NO_ID))
        return true;
    if (given->item)
        select_item(session->draft, item, &selection);

    write->counts.removed = draft_delete_events(session->draft, &selection, given->dry_run);
    if (given->dry_run || !write->counts.removed)
        return true;
    g_auto(Blob) blob = {0};
    pack_selection(&blob, &selection);
    return session_run(
        session, "INSERT INTO revisions (sequence, selection) VALUES (?, ?)",
        SQL_ARGS(SQL_INT(session_number(session, 1)), SQL_BLOB(blob.bytes, blob.size)), error);
}

// ---- Users

static bool merge_user(Session *session, Write *write, Error *error) {
    Draft *draft = session->draft;
    Id named = draft_intern(draft, NAMES_USERS, write->name),
       into = intern_user(draft, write->into);
    Id user = view_current_user(&draft->view, named);
    if (user == into) {
        write->counts.repeated = 1;
        return true;
    }
    // Two people who sign in on one browser must not become one.
    if (user != named)
        return error_set(error, ERROR_CONFLICT,
                         "this user was merged into another one already; give each new visitor a "
                         "new id");
    if (!check_history_size(&draft->view, into, state_history(&draft->view, user), error))
        return false;
    write->counts.changed = 1;
    write->counts.moved = draft_merge_user(draft, user, into);
    return session_run(
        session, "INSERT INTO revisions (sequence, user, into_user) VALUES (?, ?, ?)",
        SQL_ARGS(SQL_INT(session_number(session, 1)), SQL_INT(user), SQL_INT(into)), error);
}

static bool remember_erasure(Session *session, const char *name, Time time, Error *error) {
    g_autofree char *digest = state_digest(&session->draft->view, name);
    draft_remember_erasure(session->draft, digest, time);
    return session_run(
        session, "INSERT INTO erasures VALUES (?, ?, ?)",
        SQL_ARGS(SQL_INT(session_number(session, 1)), SQL_TEXT(digest), SQL_INT(time)), error);
}

static bool erase_identity(Session *session, Id user, Time time, Error *error) {
    const SqlValue *id = SQL_ARGS(SQL_INT(user));
    const char *name = names_text(&session->draft->view.names[NAMES_USERS], user);
    return remember_erasure(session, name, time, error) &&
           session_run(session,
                       "UPDATE users SET name = zeroblob(length(CAST(name AS BLOB))) WHERE id = ?",
                       id, error) &&
           session_run(session,
                       "DELETE FROM version_users"
                       " WHERE version IN (SELECT version FROM versions) AND user = ?",
                       id, error);
}

static bool erase_user(Session *session, Write *write, Error *error) {
    Draft *draft = session->draft;
    Id user = view_find_user(&draft->view, write->name);
    if (user == NO_ID)
        return remember_erasure(session, write->name, session->now, error);

    // An event dated a little ahead of the clock must not come back either.
    const History *history = state_history(&draft->view, user);
    Time time =
        MAX(session->now, history ? history_at(history, history->count - 1)->time : NO_TIME);
    Id identity = user;
    do {
        if (!erase_identity(session, identity, time, error))
            return false;
        identity = draft_next_identity(draft, identity);
    } while (identity != user);

    write->counts.changed = 1;
    write->counts.removed = history_count(history);
    draft_erase_user(draft, user);
    session->erased = true;
    return session_run(session, "INSERT INTO revisions (sequence, user) VALUES (?, ?)",
                       SQL_ARGS(SQL_INT(session_number(session, 1)), SQL_INT(user)), error);
}

// ---- The catalogue

// Through an alias, a write would change all the variants of a product when one was meant.
static bool require_item(const View *view, const char *name, Error *error) {
    Id node = names_find(&view->names[NAMES_NODES], name), item = view_current_node(view, node);
    if (!view_is_item(view, item))
        return error_set(error, ERROR_NOT_FOUND, "there is no item \"%s\"", name);
    return item == node ||
           error_set(error, ERROR_CONFLICT, "\"%s\" is an alias; name the item itself, \"%s\"",
                     name, view_node_name(view, item));
}

static bool write_items(Session *session, Write *write, Error *error) {
    Draft *draft = session->draft;
    ItemMode mode = {.afresh = write->kind == WRITE_PUT_ITEMS};
    for (size_t i = 0; i < write->count; i++) {
        const ItemInput *input = &write->items[i];
        bool existed = view_item(&draft->view, view_find_node(&draft->view, input->item));
        guint changes = draft->changed_items->len;
        if ((!mode.afresh && !require_item(&draft->view, input->item, error)) ||
            !draft_write_item(draft, input, mode, NULL, error))
            return name_element(write, i, error);
        count_item(&write->counts, existed, draft->changed_items->len > changes);
    }
    return true;
}

static bool delete_item(Session *session, Write *write, Error *error) {
    if (!require_item(&session->draft->view, write->name, error))
        return false;
    draft_delete_item(session->draft, view_find_node(&session->draft->view, write->name));
    write->counts.removed = 1;
    return true;
}

static void add_triples(Draft *draft, Write *write) {
    for (size_t i = 0; i < write->count; i++)
        write->counts.added += draft_set_fact(draft, draft_fact(draft, &write->triples[i]), true);
    write->counts.repeated = write->count - write->counts.added;
}

// A triple may be older than the alias that it names, and is then stored under the alias.
static void delete_triples(Draft *draft, Write *write) {
    const View *view = &draft->view;
    for (const TripleInput *t = write->triples; t < write->triples + write->count; t++) {
        Triple named = {names_find(&view->names[NAMES_NODES], t->head),
                        view_find_relation(view, t->relation),
                        names_find(&view->names[NAMES_NODES], t->tail)};
        Triple current = {view_current_node(view, named.head), named.relation,
                          view_current_node(view, named.tail)};
        write->counts.removed += draft_set_fact(draft, named, false);
        write->counts.removed += draft_set_fact(draft, current, false);
    }
}

bool write_apply(Session *session, void *context, Error *error) {
    Write *write = context;
    write->counts = (WriteCounts){0};
    switch (write->kind) {
    case WRITE_EVENTS:
        return add_events(session, write, error);
    case WRITE_PUT_ITEMS:
    case WRITE_PATCH_ITEMS:
        return write_items(session, write, error);
    case WRITE_DELETE_ITEM:
        return delete_item(session, write, error);
    case WRITE_ADD_TRIPLES:
        add_triples(session->draft, write);
        return true;
    case WRITE_DELETE_TRIPLES:
        delete_triples(session->draft, write);
        return true;
    case WRITE_ERASE_USER:
        return erase_user(session, write, error);
    case WRITE_MERGE_USER:
        return merge_user(session, write, error);
    default:
        return delete_events(session, write, error);
    }
}
