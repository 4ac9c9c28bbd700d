// The store on a real file. Its central promise is that three roads lead to the same data: the
// writer's own drafts, a replica that catches up now and then, and loading afresh.
#include "tests/unit/unit.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "core/base/rng.h"
#include "storage/backup.h"
#include "storage/database/staged.h"

typedef struct {
    char *folder, *path;
    Store *store;
    Rng rng;
    Arena arena;
    Error error;
} Site;

#define MUST(site, call) assert_succeeded(call, &(site)->error)

static void reopen(Site *site) {
    g_clear_pointer(&site->store, store_close);
    site->store = store_open(&(StoreOptions){.path = site->path}, &site->error);
    MUST(site, site->store);
}

static int set_up(void **state) {
    Site *site = *state = g_new0(Site, 1);
    site->folder = g_dir_make_tmp("kgrec-XXXXXX", NULL);
    site->path = g_build_filename(site->folder, "kgrec.db", NULL);
    site->rng = rng_new(1, 0);
    reopen(site);
    return 0;
}

static int tear_down(void **state) {
    Site *site = *state;
    g_clear_pointer(&site->store, store_close);
    g_autoptr(GDir) entries = g_dir_open(site->folder, 0, NULL);
    for (const char *entry; (entry = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(site->folder, entry, NULL);
        g_unlink(path);
    }
    g_rmdir(site->folder);
    g_free(site->folder);
    g_free(site->path);
    arena_clear(&site->arena);
    g_free(site);
    return 0;
}

// ---- All that a View holds, as text

static void describe_user(GString *text, const View *view, Id user) {
    const char *name = view_user_name(view, user);
    g_string_append_printf(text, "\nuser %s is %u:", name ? name : "",
                           view_current_user(view, user));
    for (size_t i = 0; i < view_event_count(view, user); i++) {
        StoredEvent e = view_event(view, user, i);
        g_string_append_printf(text, " (%u %s %s %ld %.17g %d)", e.item, e.type ? e.type : "",
                               e.id ? e.id : "", (long)e.time, e.value, e.meaning);
    }
}

static void describe_node(GString *text, const View *view, Id node) {
    g_string_append_printf(text, "\nnode %s is %u, %d %d %u:", view_node_name(view, node),
                           view_current_node(view, node), view_is_item(view, node),
                           view_recommendable(view, node), view_popularity(view, node));
    const Edge *edges;
    for (size_t i = 0, count = view_edge_run(view, node, 0, &edges); i < count; i++)
        g_string_append_printf(text, " %u-%u-%u", edges[i].backward, edges[i].relation,
                               edges[i].node);
    g_auto(Blob) blob = {0};
    if (state_record(view, node))
        pack_record(&blob, state_record(view, node));
    for (size_t i = 0; i < blob.size; i++)
        g_string_append_printf(text, "%02x", blob.bytes[i]);
}

static char *describe(Live *live) {
    g_autoptr(Hold) hold = live_hold(live);
    const View *view = hold_view(hold);
    const Counts *c = view_counts(view);
    GString *text = g_string_new("counts");
    uint64_t counts[] = {c->users,          c->items,         c->events,
                         c->triples,        c->erasures,      c->items_without_record,
                         c->items_in_graph, c->data_sequence, c->impressions};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        g_string_append_printf(text, " %lu", (unsigned long)counts[i]);
    for (Id user = 0; user < view_user_limit(view); user++)
        describe_user(text, view, user);
    for (Id node = 0; node < view_node_limit(view); node++)
        describe_node(text, view, node);
    return g_string_free(text, false);
}

static void assert_follows(Site *site, Replay *follower) {
    g_autoptr(sqlite3) db = store_read(site->store, &site->error);
    MUST(site, db && replay_catch_up(follower, db, &site->error));
    g_autofree char *expected = describe(store_live(site->store)),
                    *found = describe(follower->live);
    assert_string_equal(found, expected);
}

static void assert_popularity_counts_likes(Site *site) {
    g_autoptr(Hold) hold = live_hold(store_live(site->store));
    const View *view = hold_view(hold);
    uint32_t *likers = arena_new0(&site->arena, uint32_t, view_node_limit(view));
    for (Id user = 0; user < view_user_limit(view); user++) {
        Likes likes = view_likes(view, user, &site->arena);
        for (size_t i = 0; i < likes.count; i++)
            likers[likes.items[i]]++;
    }
    for (Id node = 0; node < view_node_limit(view); node++)
        assert_int_equal(view_popularity(view, node), likers[node]);
}

static void assert_loads(Site *site) {
    assert_popularity_counts_likes(site);
    Replay fresh;
    replay_init(&fresh, NULL);
    assert_follows(site, &fresh);
    replay_clear(&fresh);
}

static Counts counts_of(Live *live) {
    g_autoptr(Hold) hold = live_hold(live);
    return *view_counts(hold_view(hold));
}

static int64_t query(Site *site, const char *sql) {
    int64_t value = -1;
    g_autoptr(sqlite3) db = store_read(site->store, &site->error);
    MUST(site, db && sql_int(db, sql, NULL, &value, &site->error));
    return value;
}

// ---- Random writes

static const char *any(Site *site, const char *prefix, uint32_t count) {
    g_autofree char *name = g_strdup_printf("%s%u", prefix, rng_below(&site->rng, count));
    return arena_strdup(&site->arena, name);
}

static bool one_in(Site *site, uint32_t count) {
    return rng_below(&site->rng, count) == 0;
}

static EventInput any_event(Site *site) {
    static const char *const TYPES[] = {NULL, "rating", "dislike", "impression"};
    return (EventInput){.user = any(site, "u", 60),
                        .item = any(site, "i", 20),
                        .type = TYPES[rng_below(&site->rng, 4)],
                        .id = one_in(site, 4) ? any(site, "e", 2) : NULL,
                        .time = one_in(site, 4) ? NO_TIME : rng_below(&site->rng, 20) * SECOND,
                        .value = one_in(site, 2) ? NO_VALUE : rng_below(&site->rng, 56) / 10.0};
}

static ItemInput any_item(Site *site) {
    const char **aliases = arena_new0(&site->arena, const char *, 2);
    const char **tags = arena_new0(&site->arena, const char *, 3);
    aliases[0] = any(site, "i", 25);
    tags[0] = any(site, "t", 3);
    tags[1] = any(site, "", 3);
    AttributeInput attributes[] = {
        {"tags", one_in(site, 5), {VALUE_LIST, .list = tags}, CHOICE_UNSAID},
        {"price", false, {VALUE_NUMBER, .number = rng_below(&site->rng, 2)}, CHOICE_UNSAID}};
    return (ItemInput){any(site, "i", 20), rng_below(&site->rng, 3), rng_below(&site->rng, 3),
                       arena_copy(&site->arena, attributes, 2, sizeof *attributes),
                       one_in(site, 4) ? aliases : NULL};
}

static TripleInput any_triple(Site *site) {
    return (TripleInput){any(site, "i", 6), "tags", any(site, one_in(site, 2) ? "t" : "i", 3)};
}

static void write_anything(Site *site) {
    EventInput events[] = {any_event(site), any_event(site), any_event(site)};
    ItemInput items[] = {any_item(site), any_item(site)};
    TripleInput triples[] = {any_triple(site), any_triple(site)};
    EventSelection selection = {.import = one_in(site, 2) ? rng_below(&site->rng, 30) : 0,
                                .item = one_in(site, 2) ? any(site, "i", 20) : NULL,
                                .after = 10 * SECOND,
                                .before = one_in(site, 2) ? 12 * SECOND : NO_TIME};
    Write writes[] = {{WRITE_EVENTS, 3, .events = events},
                      {WRITE_EVENTS, 1, .events = events},
                      {WRITE_PUT_ITEMS, 2, .items = items},
                      {WRITE_PATCH_ITEMS, 2, .items = items},
                      {WRITE_DELETE_ITEM, .name = items[0].item},
                      {WRITE_ADD_TRIPLES, 2, .triples = triples},
                      {WRITE_DELETE_TRIPLES, 2, .triples = triples},
                      {WRITE_ERASE_USER, .name = events[0].user},
                      {WRITE_MERGE_USER, .name = events[0].user, .into = events[1].user},
                      {WRITE_DELETE_EVENTS, .selection = selection}};
    g_autofree char *before = describe(store_live(site->store));
    if (store_write(site->store, &writes[rng_below(&site->rng, G_N_ELEMENTS(writes))],
                    &site->error))
        return;
    assert_true(site->error.kind == ERROR_CONFLICT || site->error.kind == ERROR_NOT_FOUND);
    g_autofree char *after = describe(store_live(site->store));
    assert_string_equal(after, before);
}

static Committed import_rows(Site *site, ImportKind kind, CommitOptions options, bool dry_run) {
    g_autoptr(Staging) staging = staging_new(site->store, kind, dry_run, &site->error);
    if (!dry_run) // so that rows which left memory are held against rows which stayed
        staging->most_row_bytes = 40;
    for (int row = 0; row < (kind == IMPORT_EVENTS ? 80 : 8); row++) {
        EventInput event = any_event(site);
        ItemInput item = any_item(site);
        TripleInput triple = any_triple(site);
        MUST(site, kind == IMPORT_EVENTS  ? staging_add_event(staging, &event, &site->error)
                   : kind == IMPORT_ITEMS ? staging_add_item(staging, &item, &site->error)
                                          : staging_add_triple(staging, &triple, &site->error));
    }
    Committed committed;
    MUST(site, staging_commit(staging, options, &committed, &site->error));
    return committed;
}

// First as a dry run, which must foretell the real one.
static void import_anything(Site *site) {
    ImportKind kind = rng_below(&site->rng, 3);
    CommitOptions options = {.replace = one_in(site, 3), .force = true};
    Rng rows = site->rng;
    uint64_t sequence = counts_of(store_live(site->store)).sequence;
    Committed foretold = import_rows(site, kind, options, true);
    assert_int_equal(counts_of(store_live(site->store)).sequence, sequence);
    site->rng = rows;
    Committed real = import_rows(site, kind, options, false);
    assert_memory_equal(&foretold.counts, &real.counts, sizeof real.counts);
    assert_memory_equal(&foretold.after, &real.after, offsetof(Counts, data_sequence));
}

static void the_writer_a_replica_and_a_restart_agree(void **state) {
    Site *site = *state;
    Replay replica;
    replay_init(&replica, NULL);
    for (int step = 0; step < 500; step++) {
        (one_in(site, 10) ? import_anything : write_anything)(site);
        if (one_in(site, 8))
            assert_follows(site, &replica);
        if (one_in(site, 20))
            assert_loads(site);
        if (one_in(site, 100))
            reopen(site);
    }
    assert_int_equal(counts_of(replica.live).generation, 1);
    assert_int_equal(query(site, "SELECT count(*) - count(DISTINCT node) FROM items"), 0);
    replay_clear(&replica);
}

static void post(Site *site, const char *user, Time time) {
    EventInput event = {user, "a", .id = "order 1", .time = time, .value = NO_VALUE};
    MUST(site, store_write(site->store, &(Write){WRITE_EVENTS, 1, .events = &event}, &site->error));
}

static void a_replica_keeps_the_same_one_of_two_events_that_a_merge_brings_together(void **state) {
    Site *site = *state;
    Replay replica;
    replay_init(&replica, NULL);
    post(site, "visitor", SECOND);
    assert_follows(site, &replica);
    post(site, "ann", 2 * SECOND);
    Write merge = {WRITE_MERGE_USER, .name = "visitor", .into = "ann"};
    MUST(site, store_write(site->store, &merge, &site->error));
    assert_follows(site, &replica);
    replay_clear(&replica);
}

static void a_blank_store_rehearses_an_import_and_makes_no_file(void **state) {
    Site *site = *state;
    g_autofree char *path = g_strconcat(site->path, ".missing", NULL);
    store_close(site->store);
    site->store = store_open(&(StoreOptions){path, .mode = STORE_BLANK}, &site->error);
    for (ImportKind kind = IMPORT_EVENTS; kind <= IMPORT_TRIPLES; kind++)
        assert_true(import_rows(site, kind, (CommitOptions){0}, true).counts.added > 0);
    assert_false(g_file_test(path, G_FILE_TEST_EXISTS));
}

// ---- Imports beside live events

enum { CROWD = 70000 }; // more than one transaction's worth

static EventInput nth_event(int n, char user[16]) {
    g_snprintf(user, 16, "u%d", n % 7 ? n % 500 : 0); // one has a history of several parts
    return (EventInput){user, n % 3 ? "a" : "b", .time = n * SECOND, .value = NO_VALUE};
}

typedef struct {
    Store *store;
    atomic_bool done;
    Committed committed;
    Error error;
} Importer;

static void *import_crowd(void *context) {
    Importer *importer = context;
    g_autoptr(Staging) staging =
        staging_new(importer->store, IMPORT_EVENTS, false, &importer->error);
    char user[16];
    for (int n = 0; n < CROWD; n++) {
        EventInput event = nth_event(n, user);
        staging_add_event(staging, &event, &importer->error);
    }
    staging_commit(staging, (CommitOptions){0}, &importer->committed, &importer->error);
    importer->done = true;
    return NULL;
}

static void events_posted_during_an_import_are_stored_once(void **state) {
    Site *site = *state;
    Replay replica;
    replay_init(&replica, NULL);
    Importer importer = {.store = site->store};
    pthread_t thread;
    pthread_create(&thread, NULL, import_crowd, &importer);
    uint64_t posted = 0;
    for (int n = 0; !importer.done; n = (n + 1) % CROWD) {
        char user[16];
        EventInput event = nth_event(n, user);
        Write write = {WRITE_EVENTS, 1, .events = &event};
        MUST(site, store_write(site->store, &write, &site->error));
        posted += write.counts.added;
        g_autoptr(sqlite3) db = store_read(site->store, &site->error);
        MUST(site, db && replay_catch_up(&replica, db, &site->error));
        uint64_t events = counts_of(replica.live).events;
        assert_true(events == posted || events == CROWD);
    }
    pthread_join(thread, NULL);
    assert_succeeded(importer.error.kind == ERROR_NONE, &importer.error);
    assert_int_equal(importer.committed.counts.added + posted, CROWD);
    assert_follows(site, &replica);

    Write undo = {WRITE_DELETE_EVENTS,
                  .selection = {importer.committed.import, .after = NO_TIME, .before = NO_TIME}};
    MUST(site, store_write(site->store, &undo, &site->error));
    assert_int_equal(counts_of(store_live(site->store)).events, posted);
    assert_follows(site, &replica);
    assert_loads(site);
    replay_clear(&replica);
}

static bool run_script(void *sql, sqlite3 *db, G_GNUC_UNUSED const View *view, Error *error) {
    return sql_script(db, sql, error);
}

static void script(Site *site, const char *sql) {
    MUST(site, store_transact(site->store, run_script, (char *)sql, &site->error));
}

static void an_import_that_fails_at_its_last_commit_leaves_no_rows(void **state) {
    Site *site = *state;
    script(site,
           "CREATE TEMP TRIGGER fault BEFORE UPDATE ON imports BEGIN SELECT RAISE(ABORT, 'no');"
           " END");
    Importer importer = {.store = site->store};
    import_crowd(&importer);
    assert_int_equal(importer.error.kind, ERROR_FAILED);
    assert_int_equal(counts_of(store_live(site->store)).events, 0);
    assert_int_equal(query(site, "SELECT count(*) FROM batches"), 0);
    assert_loads(site);
}

static void start_up_sweeps_away_an_unfinished_import(void **state) {
    Site *site = *state;
    import_rows(site, IMPORT_EVENTS, (CommitOptions){0}, false);
    script(site, "UPDATE imports SET published = NULL");
    reopen(site);
    assert_int_equal(counts_of(store_live(site->store)).events, 0);
    assert_int_equal(query(site, "SELECT count(*) FROM batches"), 0);
}

// ---- The queue

typedef struct {
    sem_t entered, released, finished;
} Gate;

static void hold_the_writer(Write *write) {
    Gate *gate = write->context;
    sem_post(&gate->entered);
    sem_wait(&gate->released);
}

static void note_finish(Write *write) {
    sem_post(&((Gate *)write->context)->finished);
}

static void a_full_queue_refuses_and_a_bad_write_fails_alone(void **state) {
    Site *site = *state;
    Gate gate;
    sem_init(&gate.entered, false, 0);
    sem_init(&gate.released, false, 0);
    sem_init(&gate.finished, false, 0);
    Write first = {WRITE_EVENTS, .done = hold_the_writer, .context = &gate};
    assert_true(store_submit(site->store, &first));
    sem_wait(&gate.entered);

    enum { BAD = 100 };
    ItemInput half_right[] = {{.item = "i", .hidden = CHOICE_YES}, {.item = "missing"}};
    Write *writes = arena_new(&site->arena, Write, MAX_QUEUED_WRITES + 1);
    EventInput *events = arena_new(&site->arena, EventInput, MAX_QUEUED_WRITES + 1);
    for (int n = 0; n <= MAX_QUEUED_WRITES; n++) {
        events[n] = (EventInput){any(site, "u", 500), "i", .time = NO_TIME, .value = NO_VALUE};
        writes[n] = n == BAD ? (Write){WRITE_PATCH_ITEMS, 2, .items = half_right}
                             : (Write){WRITE_EVENTS, 1, .events = &events[n]};
        writes[n].done = note_finish;
        writes[n].context = &gate;
        assert_int_equal(store_submit(site->store, &writes[n]), n < MAX_QUEUED_WRITES);
    }
    assert_int_equal(writes[MAX_QUEUED_WRITES].error.kind, ERROR_BUSY);
    sem_post(&gate.released);
    for (int n = 0; n < MAX_QUEUED_WRITES; n++) {
        sem_wait(&gate.finished);
        assert_int_equal(writes[n].error.kind, n == BAD ? ERROR_NOT_FOUND : ERROR_NONE);
    }
    assert_int_equal(counts_of(store_live(site->store)).events, MAX_QUEUED_WRITES - 1);
    assert_int_equal(counts_of(store_live(site->store)).items, 1);
    assert_in_range(store_figures(site->store).commits, 2, 16);
    assert_loads(site);
}

static void a_full_database_fails_writes_until_there_is_room(void **state) {
    Site *site = *state;
    script(site, "PRAGMA max_page_count = 1");
    g_autofree char *prose = g_strnfill(100000, 'x');
    AttributeInput attribute = {.name = "body", .value = {VALUE_TEXT, .text = prose}};
    ItemInput item = {"a", .n_attributes = 1, .attributes = &attribute};
    Write write = {WRITE_PUT_ITEMS, 1, .items = &item};
    assert_false(store_write(site->store, &write, &site->error));
    assert_int_equal(site->error.kind, ERROR_NO_SPACE);
    assert_int_equal(counts_of(store_live(site->store)).items, 0);
    script(site, "PRAGMA max_page_count = 1000000");
    MUST(site, store_write(site->store, &write, &site->error));
    assert_loads(site);
}

// SQLite's calls come here. The sync that brings the count to zero fails.
static atomic_int syncs_until_failure;

int fdatasync(G_GNUC_UNUSED int fildes) {
    errno = EIO;
    return --syncs_until_failure == 0 ? -1 : 0;
}

static void each_sync_in_turn_may_fail(void **state) {
    Site *site = *state;
    int failures = 0;
    for (int nth = 1; nth <= 8; nth++) {
        g_autofree char *item = g_strdup_printf("item %d", nth);
        EventInput event = {"ann", item, .time = NO_TIME, .value = NO_VALUE};
        g_autoptr(Staging) staging = staging_new(site->store, IMPORT_EVENTS, false, &site->error);
        MUST(site, staging_add_event(staging, &event, &site->error));
        uint64_t expected = counts_of(store_live(site->store)).events;

        syncs_until_failure = nth;
        int stored = staging_commit(staging, (CommitOptions){0}, &(Committed){0}, &site->error);
        stored +=
            store_write(site->store, &(Write){WRITE_EVENTS, 1, .events = &event}, &site->error);
        syncs_until_failure = 0;
        failures += 2 - stored;
        assert_int_equal(counts_of(store_live(site->store)).events, expected + stored);
        assert_loads(site);
    }
    assert_in_range(failures, 5, 7); // the last rounds outlast the syncs
}

// ---- The file

static void a_replica_loads_afresh_after_a_restore(void **state) {
    Site *site = *state;
    g_autofree char *backup = g_strconcat(site->path, ".backup", NULL);
    Replay replica;
    replay_init(&replica, NULL);
    MUST(site, backup_to_file(site->path, backup, &site->error));
    import_rows(site, IMPORT_EVENTS, (CommitOptions){0}, false);
    assert_follows(site, &replica);

    // The restored primary gets further than the replica was, with other data.
    g_clear_pointer(&site->store, store_close);
    assert_int_equal(g_rename(backup, site->path), 0);
    reopen(site);
    for (int i = 0; i < 3; i++)
        import_rows(site, IMPORT_EVENTS, (CommitOptions){0}, false);
    assert_follows(site, &replica);
    assert_int_equal(counts_of(replica.live).generation, 2);
    replay_clear(&replica);
}

static bool migrate(Site *site, const char *second_step) {
    const char *steps[] = {"CREATE TABLE later (id INTEGER)", second_step, NULL};
    Primary primary;
    bool opened = primary_open(&primary, site->path, steps, &site->error);
    primary_close(&primary);
    return opened;
}

static void a_migration_copies_first_and_is_all_or_nothing(void **state) {
    Site *site = *state;
    import_rows(site, IMPORT_EVENTS, (CommitOptions){0}, false);
    uint64_t events = counts_of(store_live(site->store)).events;
    g_clear_pointer(&site->store, store_close);
    Checked checked;
    assert_false(migrate(site, "nonsense"));
    MUST(site, backup_check(site->path, &checked, &site->error));

    MUST(site, migrate(site, "DELETE FROM batches"));
    assert_false(backup_check(site->path, &checked, &site->error));
    assert_non_null(strstr(site->error.message, "format 3, from a newer kgrec"));
    g_autofree char *copy = g_strconcat(site->path, ".format-1", NULL);
    MUST(site, backup_check(copy, &checked, &site->error));
    assert_int_equal(checked.counts.events, events);
}

static History *the_list(void *list, G_GNUC_UNUSED Id user) {
    return list;
}

// The checksum is put right, as in a file that another program wrote.
static void altered_blobs_are_refused_or_name_only_what_exists(void **state) {
    Site *site = *state;
    import_rows(site, IMPORT_EVENTS, (CommitOptions){0}, false);
    import_rows(site, IMPORT_ITEMS, (CommitOptions){0}, false);
    g_autoptr(Hold) hold = live_hold(store_live(site->store));
    const View *view = hold_view(hold);
    int refused = 0;
    for (int round = 0; round < 5000; round++) {
        g_auto(Blob) blob = {0};
        g_auto(History) list = {0};
        const Record *record = state_record(view, rng_below(&site->rng, view_node_limit(view)));
        if (record) {
            pack_record(&blob, record);
            blob.size -= sizeof(uint32_t);
        } else {
            pack_events(&blob, 0, state_history(view, 0), 0, state_history(view, 0)->count);
        }
        blob.bytes[rng_below(&site->rng, (uint32_t)blob.size)] = (uint8_t)rng_next(&site->rng);
        pack_checksum(&blob);

        Packed packed = {blob.bytes, blob.size};
        Record read = {0};
        if (record ? !unpack_record(packed, view, &site->arena, &read, &site->error)
                   : !unpack_batch(packed, 1, view, the_list, &list, &site->error)) {
            refused++;
            continue;
        }
        for (size_t i = 0; i < read.item.n_attributes; i++)
            assert_non_null(view_relation_name(view, read.item.attributes[i].name));
        for (uint32_t i = 0; i < list.count; i++)
            assert_non_null(view_node_name(view, list.events[i].item));
    }
    assert_in_range(refused, 1000, 4999);
}

#define SITE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        SITE_TEST(the_writer_a_replica_and_a_restart_agree),
        SITE_TEST(a_replica_keeps_the_same_one_of_two_events_that_a_merge_brings_together),
        SITE_TEST(a_blank_store_rehearses_an_import_and_makes_no_file),
        SITE_TEST(events_posted_during_an_import_are_stored_once),
        SITE_TEST(an_import_that_fails_at_its_last_commit_leaves_no_rows),
        SITE_TEST(start_up_sweeps_away_an_unfinished_import),
        SITE_TEST(a_full_queue_refuses_and_a_bad_write_fails_alone),
        SITE_TEST(a_full_database_fails_writes_until_there_is_room),
        SITE_TEST(each_sync_in_turn_may_fail),
        SITE_TEST(a_replica_loads_afresh_after_a_restore),
        SITE_TEST(a_migration_copies_first_and_is_all_or_nothing),
        SITE_TEST(altered_blobs_are_refused_or_name_only_what_exists),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
