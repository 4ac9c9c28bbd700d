#include "storage/staging.h"

#include <malloc.h>
#include <sched.h>
#include <string.h>

#include "core/base/memory.h"
#include "storage/database/staged.h"
#include "storage/database/writes.h"

enum { NAMES_AT_ONCE = 4096, NAMES_BETWEEN_YIELDS = 256, PRUNED_AT_ONCE = 4096, NAMES_AHEAD = 8 };
enum { MOST_ROW_BYTES = 64 << 20, BYTES_BETWEEN_CHECKS = 4 << 20, HEADROOM = 32 << 20 };

static const char *const KINDS[] = {
    [IMPORT_EVENTS] = "events", [IMPORT_ITEMS] = "items", [IMPORT_TRIPLES] = "triples"};

static void clear_gathered(void *gathered) {
    history_clear(&((Gathered *)gathered)->list);
}

static void close_spool(void *spool) {
    fclose(spool);
}

Staging *staging_new(Store *store, ImportKind kind, bool dry_run, Error *error) {
    Writer *writer = dry_run ? NULL : store_writer(store, error);
    if (!dry_run && !writer)
        return NULL;
    Staging *staging = g_new(Staging, 1);
    guint row_size = kind == IMPORT_EVENTS ? sizeof(Gathered) : sizeof(Triple);
    *staging = (Staging){.live = store_live(store),
                         .path = store_path(store),
                         .writer = writer,
                         .kind = kind,
                         .began = g_get_real_time(),
                         .hold = live_hold(store_live(store)),
                         .edit = edit_begin(0),
                         .rows = g_array_new(false, true, row_size),
                         .most_row_bytes = MOST_ROW_BYTES,
                         .spools = g_ptr_array_new_with_free_func(close_spool),
                         .rehearsal = draft_new(),
                         .aside = draft_new()};
    if (kind == IMPORT_EVENTS)
        g_array_set_clear_func(staging->rows, clear_gathered);
    return staging;
}

void staging_free(Staging *staging) {
    draft_free(staging->aside);
    draft_free(staging->rehearsal);
    hold_release(staging->hold);
    for (NameKind kind = 0; kind < NAME_KINDS; kind++)
        g_free(staging->live_ids[kind]);
    g_ptr_array_unref(staging->spools);
    blob_clear(&staging->blob);
    arena_clear(&staging->arena);
    g_array_unref(staging->rows);
    edit_discard(&staging->edit);
    explicit_bzero(staging, sizeof *staging); // the inbox has held users' names
    g_free(staging);
    malloc_trim(0); // the rows lay among blocks that stay, so free alone returns little
}

// ---- Steps

const char *inbox_keep(Inbox *inbox, const char *text) {
    if (!text)
        return NULL;
    char *copy = inbox->text + inbox->text_bytes;
    inbox->text_bytes = (size_t)(stpcpy(copy, text) + 1 - inbox->text);
    return copy;
}

// Tables double as they grow, and the last commit has lists of its own, so what must stay free
// grows with what the import has taken.
bool staged_afford(Staging *staging, size_t bytes, Error *error) {
    staging->unchecked_bytes += bytes;
    if (staging->unchecked_bytes < BYTES_BETWEEN_CHECKS)
        return true;
    staging->unchecked_bytes = 0;
    size_t spare = memory_spare();
    staging->most_spare = MAX(staging->most_spare, spare);
    if (spare >= HEADROOM + bytes + (staging->most_spare - spare) / 2)
        return true;
    g_autofree char *size = g_format_size(staging->most_spare);
    return error_set(error, ERROR_TOO_LARGE,
                     "the data does not fit in the %s of memory that was free, so nothing was "
                     "imported; give kgrec more, or import less",
                     size);
}

FILE *staged_spool(Staging *staging, Error *error) {
    FILE *spool = spool_open(staging->path, error);
    if (spool)
        g_ptr_array_add(staging->spools, spool);
    return spool;
}

static void renew_hold(Staging *staging) {
    hold_release(staging->hold);
    staging->hold = live_hold(staging->live);
}

const View *staged_base(const Staging *staging) {
    return staging->writer ? hold_view(staging->hold) : &staging->rehearsal->view;
}

bool staged_store(Staging *staging, Apply apply, void *context, Error *error) {
    return !staging->writer ||
           writer_wait(staging->writer, (Order){apply, context, error, .alone = true});
}

// A step that changes the live data, and that a dry run makes on its rehearsal, with no database.
static bool change(Staging *staging, Apply apply, void *context, Error *error) {
    return staging->writer ? staged_store(staging, apply, context, error)
                           : apply(&(Session){.draft = staging->rehearsal}, context, error);
}

typedef struct {
    Staging *staging;
    NameKind kind;
    size_t count;
    Id ids[NAMES_AT_ONCE];
} NewNames;

static bool intern_names(Session *session, void *context, Error *error) {
    NewNames *new = context;
    for (size_t i = 0; i < new->count; i++) {
        new->staging->live_ids[new->kind][new->ids[i]] = draft_intern(
            session->draft, new->kind, names_text(&new->staging->names[new->kind], new->ids[i]));
        if (i % NAMES_BETWEEN_YIELDS == 0)
            sched_yield(); // as the writer does within SQLite
    }
    new->count = 0;
    return check_type_count(&session->draft->view, error);
}

static bool intern_kind(Staging *staging, NameKind kind, Error *error) {
    const Names *own = &staging->names[kind];
    Id *live_ids = staging->live_ids[kind] = g_new(Id, own->count);
    NewNames new = {.staging = staging, .kind = kind};
    for (Id id = 0; id < own->count; id++) {
        const char *name = names_text(own, id), *later = names_text(own, id + NAMES_AHEAD);
        if (later)
            names_prefetch(&staged_base(staging)->names[kind], later);
        live_ids[id] = name ? names_find(&staged_base(staging)->names[kind], name) : NO_ID;
        if (!name || live_ids[id] != NO_ID)
            continue;
        new.ids[new.count++] = id;
        if (!staged_afford(staging, strlen(name) + NAME_OVERHEAD, error))
            return false;
        if (new.count == NAMES_AT_ONCE && !change(staging, intern_names, &new, error))
            return false;
    }
    return !new.count || change(staging, intern_names, &new, error);
}

bool staged_intern(Staging *staging, Error *error) {
    for (NameKind kind = 0; kind < NAME_KINDS; kind++)
        if (!intern_kind(staging, kind, error))
            return false;
    edit_discard(&staging->edit);
    memset(staging->names, 0, sizeof staging->names);
    if (staging->writer)
        renew_hold(staging);
    draft_begin(staging->aside, staging->live, staged_base(staging));
    return true;
}

static bool reserve(Session *session, void *context, Error *error) {
    Staging *staging = context;
    uint64_t rows = staging->last;
    staging->first = session_number(session, rows);
    staging->last = staging->first + rows - 1;
    if (!session->db)
        return true;
    bool inserted = session_run(
        session, "INSERT INTO imports (kind, first, last) VALUES (?, ?, ?)",
        SQL_ARGS(SQL_TEXT(KINDS[staging->kind]), SQL_INT(staging->first), SQL_INT(staging->last)),
        error);
    staging->result.import = sqlite3_last_insert_rowid(session->db);
    if (!inserted || staging->kind == IMPORT_EVENTS)
        return inserted;
    return sql_int(session->db,
                   staging->kind == IMPORT_ITEMS ? "SELECT 1 FROM items LIMIT 1"
                                                 : "SELECT 1 FROM triples LIMIT 1",
                   NULL, &staging->has_older_rows, error);
}

bool staged_reserve(Staging *staging, uint64_t rows, Error *error) {
    staging->last = rows; // relative, until `first` is known
    return change(staging, reserve, staging, error);
}

static bool publish(Session *session, void *context, Error *error) {
    Staging *staging = context;
    Draft *draft = session->draft;
    Selection own = {staging->first, staging->last, .type = NO_ID, .after = NO_TIME,
                     .before = NO_TIME};
    uint64_t repeats = draft_adopt(draft, staging->aside, &own);
    staging->result.counts.added -= repeats;
    staging->result.counts.repeated += repeats;
    if (staging->kind == IMPORT_ITEMS && staging->n_rows && !draft->view.counts.has_catalogue)
        draft->view.counts.has_catalogue = draft->catalogue_changed = draft->data_changed = true;
    draft_settle(draft);
    staging->result.after = draft->view.counts;
    return !session->db || session_run(session, "UPDATE imports SET published = ? WHERE id = ?",
                                       SQL_ARGS(SQL_INT(session_number(session, 1)),
                                                SQL_INT(staging->result.import)),
                                       error);
}

static bool prune_some(Session *session, void *context, Error *error) {
    Staging *staging = context;
    uint64_t last = MIN(staging->first + PRUNED_AT_ONCE - 1, staging->last);
    return session_prune(session, staging->first, last, error);
}

static bool sweep(Session *session, G_GNUC_UNUSED void *context, Error *error) {
    return session_sweep(session, error);
}

// Rows that this leaves behind take up room and do no other harm, so its failures are ignored.
static void tidy_up(Staging *staging, bool published) {
    Error ignored;
    if (!published && staging->first)
        staged_store(staging, sweep, NULL, &ignored);
    while (published && staging->has_older_rows && staging->first <= staging->last &&
           staged_store(staging, prune_some, staging, &ignored))
        staging->first += PRUNED_AT_ONCE;
}

static bool prepare(Staging *staging, CommitOptions options, Error *error) {
    if (staging->kind == IMPORT_EVENTS)
        return staged_prepare_events(staging, error);
    return staging->kind == IMPORT_ITEMS ? staged_prepare_items(staging, options, error)
                                         : staged_prepare_triples(staging, options, error);
}

bool staging_commit(Staging *staging, CommitOptions options, Committed *committed, Error *error) {
    bool begun = !staging->writer || writer_begin_import(staging->writer, error);
    renew_hold(staging);
    if (!staging->writer)
        draft_begin(staging->rehearsal, staging->live, hold_view(staging->hold));

    bool published =
        begun && prepare(staging, options, error) && change(staging, publish, staging, error);
    tidy_up(staging, published);
    if (staging->writer)
        writer_end_import(staging->writer);
    *committed = staging->result;
    return published;
}
