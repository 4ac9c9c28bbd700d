// The database, and the live data that mirrors it. Every function suits any thread, except that
// nothing may block on the store from the writer thread: not a Write's `done`, nor a Transaction.
//
// One thread writes. It applies the waiting writes to a draft of the live data and to one SQLite
// transaction, commits, publishes the draft, and only then reports them done. So a write that
// succeeded survives a power cut, and the next reader sees it. One that failed changed nothing.
#pragma once

#include "core/data/input.h"
#include "core/data/live.h"
#include "storage/sql.h"

typedef struct Store Store;

typedef enum {
    STORE_PRIMARY,   // creates the file if need be; ERROR_CONFLICT when another process writes it
    STORE_READ_ONLY, // the data as of opening, for a command that may run beside a server
    STORE_REPLICA,   // read-only, and keeps following a file that another process changes
    STORE_BLANK,     // no data and no file, for a dry run before the first import
} StoreMode;

typedef struct {
    const char *path;
    StoreMode mode;
    const char *event_types; // for event_types_parse; NULL takes what the primary was last given
    bool replicated; // Litestream runs beside this primary: leave it the checkpoints, and beat
} StoreOptions;

// Loads everything before it returns. A damaged, foreign or newer file is refused untouched.
Store *store_open(const StoreOptions *options, Error *error);

// Finishes the writes that were accepted. Imports must have been freed, and readers have left.
void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

Live *store_live(const Store *store);
const char *store_path(const Store *store);
StoreMode store_mode(const Store *store);

// A server says where it listens, such as "http://127.0.0.1:8080", for store_server_address.
bool store_announce(Store *store, const char *address, Error *error);

// What the server that now holds the database announced, or NULL. The caller frees it.
char *store_server_address(const char *path);

// The age of the primary's last heartbeat that this replica has seen, and 0 in the other modes.
// Takes no lock.
Time store_lag(const Store *store);

typedef struct {
    uint64_t queued, commits, failed_commits;
} StoreFigures;

StoreFigures store_figures(const Store *store);

// ---- Writes

enum { MAX_QUEUED_WRITES = 4096 };

typedef enum {
    WRITE_EVENTS,         // events[count]
    WRITE_PUT_ITEMS,      // items[count]: each replaces its record, and undoes a deletion
    WRITE_PATCH_ITEMS,    // items[count]: changes what is said; ERROR_NOT_FOUND for no item
    WRITE_DELETE_ITEM,    // name; ERROR_NOT_FOUND for no item
    WRITE_ADD_TRIPLES,    // triples[count]
    WRITE_DELETE_TRIPLES, // triples[count]
    WRITE_ERASE_USER,     // name; succeeds for an unknown one too, with `changed` 0
    WRITE_MERGE_USER,     // name, into; either may be new
    WRITE_DELETE_EVENTS,  // selection
} WriteKind;

// The events that meet every condition given. At least one must be.
typedef struct {
    int64_t import;          // or 0
    const char *item, *type; // or NULL; an item brings its aliases
    Time after, before;      // or NO_TIME; after <= time < before, and no undated event meets them
    bool dry_run;
} EventSelection;

typedef struct {
    uint64_t added;    // events, items or triples that are new
    uint64_t changed;  // items whose record changed; users erased or merged
    uint64_t repeated; // already there, just so
    uint64_t removed;  // events and triples deleted; items deleted, or hidden by a replacement
    uint64_t erased;   // events skipped because their user was erased since
    uint64_t moved;    // events that a merge took to the other user
} WriteCounts;

typedef struct Write Write;
struct Write {
    WriteKind kind;
    size_t count;
    union {
        const EventInput *events;
        const ItemInput *items;
        const TripleInput *triples;
        const char *name;
        EventSelection selection;
    };
    const char *into;

    // For store_submit. `done` runs on the writer thread, must be quick, and may free the Write.
    void (*done)(Write *write);
    void *context;

    // The outcome. error.kind is ERROR_NONE on success.
    WriteCounts counts;
    Error error;
};

// Queues the write, which with all it points to must last until `done`. On false (bad input, a
// full queue, a store that does not write), write->error says why and `done` is never called.
bool store_submit(Store *store, Write *write);

// Waits for the write. `done` is not used.
bool store_write(Store *store, Write *write, Error *error);

// ---- Other tables

// Runs `work` on the writer thread, in a transaction of its own that commits if it returns true,
// and waits for it. Live events wait too, so keep it to a few megabytes. `view` is the data as the
// transaction sees it. A commit advances Counts.sequence, on replicas too.
typedef bool (*Transaction)(void *context, sqlite3 *db, const View *view, Error *error);
bool store_transact(Store *store, Transaction work, void *context, Error *error);

// A new read-only connection, inside a transaction that sees one moment. Close it soon: it holds up
// checkpoints, and on a replica the process that restores the file.
sqlite3 *store_read(const Store *store, Error *error);
