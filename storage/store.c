#include "storage/store.h"

#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "storage/backup.h"
#include "storage/database/writer.h"
#include "storage/database/writes.h"

#define POLL_INTERVAL (SECOND / 5)
#define UPDATE_PATIENCE (5 * SECOND)

struct Store {
    char *path;
    StoreMode mode;
    Replay replay; // belongs to the writer or the follower, once there is one

    Primary primary;
    Writer *writer;

    pthread_t follower;
    bool following;
    sem_t stop;
    _Atomic Time heartbeat;
};

// ---- Following

static sqlite3 *open_snapshot(const Store *store, Error *error) {
    g_autoptr(sqlite3) db = file_open_reader(store->path, error);
    // The snapshot begins with the first read.
    return db && sql_script(db, "BEGIN; SELECT sequence FROM state", error) ? g_steal_pointer(&db)
                                                                            : NULL;
}

static int64_t nanoseconds(struct timespec time) {
    return time.tv_sec * 1000 * SECOND + time.tv_nsec;
}

// Litestream writes pages in place, and unlocks the file even when a download breaks off. SQLite
// may then see the number of a change without its rows, and no error. The file is whole only once
// Litestream has rewritten the marker beside it. One that it has never updated has no marker.
static bool is_whole(const char *path) {
    g_autofree char *marker_path = g_strconcat(path, "-txid", NULL);
    struct stat marker, file;
    bool marked = stat(marker_path, &marker) == 0;
    return stat(path, &file) == 0 &&
           (!marked || nanoseconds(file.st_mtim) <= nanoseconds(marker.st_mtim));
}

sqlite3 *store_read(const Store *store, Error *error) {
    for (Time deadline = g_get_monotonic_time() + UPDATE_PATIENCE;
         g_get_monotonic_time() < deadline; g_usleep(SECOND / 50)) {
        g_autoptr(sqlite3) db = open_snapshot(store, error);
        if (!db || store->mode != STORE_REPLICA || is_whole(store->path))
            return g_steal_pointer(&db);
    }
    error_set(error, ERROR_BUSY, "Litestream has not finished updating %s; see its log",
              store->path);
    return NULL;
}

// A connection that stayed open would block Litestream's restore, and later read stale pages.
static bool poll_file(Store *store, Error *error) {
    g_autoptr(sqlite3) db = store_read(store, error);
    if (!db)
        return false;
    if (!replay_catch_up(&store->replay, db, error))
        return error_prefix(error, "%s: ", store->path);
    store->heartbeat = store->replay.heartbeat;
    return true;
}

static bool rest(Store *store) {
    Time until = g_get_monotonic_time() + POLL_INTERVAL;
    return sem_clockwait(&store->stop, CLOCK_MONOTONIC,
                         &(struct timespec){until / SECOND, until % SECOND * 1000}) != 0;
}

static void *follow(void *context) {
    Store *store = context;
    for (bool was_well = true; rest(store);) {
        Error error;
        bool well = poll_file(store, &error);
        if (was_well && !well)
            g_warning("serving the data already loaded: %s", error.message);
        if (well && !was_well)
            g_message("following the database again");
        was_well = well;
        live_reclaim(store->replay.live);
    }
    return NULL;
}

Time store_lag(const Store *store) {
    return store->mode == STORE_REPLICA ? MAX(0, g_get_real_time() - store->heartbeat) : 0;
}

// ---- Opening and closing

typedef struct {
    sqlite3 *db;
    Error error;
} Inspection;

static void *inspect(void *context) {
    Inspection *inspection = context;
    file_verify(inspection->db, "quick_check", &inspection->error);
    return NULL;
}

// A second thread verifies the pages meanwhile. Damage that it finds explains any other failure.
static bool load_and_verify(Store *store, Error *error) {
    g_autoptr(sqlite3) reader = file_open_reader(store->path, error);
    if (!reader)
        return false;
    Inspection inspection = {.db = reader};
    pthread_t inspector;
    bool aside = pthread_create(&inspector, NULL, inspect, &inspection) == 0;
    sqlite3 *db = store->primary.db;
    bool loaded = sql_script(db, "BEGIN", error) && replay_catch_up(&store->replay, db, error) &&
                  sql_script(db, "COMMIT", error);
    if (aside)
        pthread_join(inspector, NULL);
    else
        inspect(&inspection);
    if (inspection.error.kind == ERROR_NONE)
        return loaded;
    *error = inspection.error;
    return false;
}

static bool open_primary(Store *store, bool replicated, Error *error) {
    if (!primary_open(&store->primary, store->path, MIGRATIONS, error))
        return false;
    if (!load_and_verify(store, error) || !primary_accept(&store->primary, replicated, error))
        return error_prefix(error, "%s: ", store->path);
    backup_sweep(store->path);
    store->writer = writer_start(&store->primary, &store->replay, replicated);
    return true;
}

Store *store_open(const StoreOptions *options, Error *error) {
    // A slip in the setting must not leave a new database behind.
    g_autoptr(EventTypes) types =
        event_types_parse(options->event_types ? options->event_types : "", error);
    if (!types)
        return NULL;
    g_autoptr(Store) store = g_new0(Store, 1);
    store->path = g_strdup(options->path);
    store->mode = options->mode;
    store->primary.lock = -1;
    sem_init(&store->stop, false, 0);
    replay_init(&store->replay, options->event_types);

    if (store->mode == STORE_BLANK)
        replay_blank(&store->replay, g_steal_pointer(&types));
    else if (store->mode == STORE_PRIMARY ? !open_primary(store, options->replicated, error)
                                          : !poll_file(store, error))
        return NULL;
    malloc_trim(0); // loading leaves holes in the heap
    if (store->mode == STORE_REPLICA)
        store->following = pthread_create(&store->follower, NULL, follow, store) == 0;
    return g_steal_pointer(&store);
}

void store_close(Store *store) {
    if (store->writer)
        writer_stop(store->writer);
    if (store->following) {
        sem_post(&store->stop);
        pthread_join(store->follower, NULL);
    }
    primary_close(&store->primary);
    replay_clear(&store->replay);
    sem_destroy(&store->stop);
    g_free(store->path);
    g_free(store);
}

Live *store_live(const Store *store) {
    return store->replay.live;
}

const char *store_path(const Store *store) {
    return store->path;
}

StoreMode store_mode(const Store *store) {
    return store->mode;
}

bool store_announce(Store *store, const char *address, Error *error) {
    return !store->writer || primary_announce(&store->primary, address, error);
}

StoreFigures store_figures(const Store *store) {
    return store->writer ? writer_figures(store->writer) : (StoreFigures){0};
}

// ---- Writing

Writer *store_writer(const Store *store, Error *error) {
    if (!store->writer)
        error_set(error, ERROR_CONFLICT, "this process only reads; send writes to the primary");
    return store->writer;
}

static void report_done(void *context) {
    Write *write = context;
    write->done(write);
}

static Order order_for(Write *write) {
    return (Order){.apply = write_apply,
                   .context = write,
                   .error = &write->error,
                   .yields = write->kind != WRITE_EVENTS,
                   .done = report_done};
}

bool store_submit(Store *store, Write *write) {
    Writer *writer = store_writer(store, &write->error);
    return writer && write_check(write, &write->error) && writer_submit(writer, order_for(write));
}

bool store_write(Store *store, Write *write, Error *error) {
    Writer *writer = store_writer(store, &write->error);
    if (writer && write_check(write, &write->error) && writer_wait(writer, order_for(write)))
        return true;
    *error = write->error;
    return false;
}

typedef struct {
    Transaction work;
    void *context;
} Errand;

static bool run_errand(Session *session, void *context, Error *error) {
    const Errand *errand = context;
    return errand->work(errand->context, session->db, &session->draft->view, error);
}

bool store_transact(Store *store, Transaction work, void *context, Error *error) {
    Writer *writer = store_writer(store, error);
    Errand errand = {work, context};
    return writer && writer_wait(writer, (Order){run_errand, &errand, error, .alone = true});
}
