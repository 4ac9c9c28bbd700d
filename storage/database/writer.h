// The one thread that writes to the database and publishes Views.
#pragma once

#include "storage/database/file.h"
#include "storage/database/session.h"
#include "storage/store.h"

typedef struct Writer Writer;

// Makes a change in the session, which is flushed afterwards. Unless it runs alone, it may run
// twice, because a later one in its group failed, and the first run is then undone.
typedef bool (*Apply)(Session *session, void *context, Error *error);

typedef struct {
    Apply apply;
    void *context;
    Error *error;
    bool alone;  // gets a transaction of its own
    bool yields; // waits while an import is committing
    void (*done)(void *context);
} Order;

// The database has been loaded through `replay`. Both belong to the writer until it stops.
Writer *writer_start(Primary *primary, Replay *replay, bool replicated);

// Carries out the orders that it has accepted.
void writer_stop(Writer *writer);

// Refuses with ERROR_BUSY when the queue is full.
bool writer_submit(Writer *writer, Order order);

// Waits for the order, and is never refused: the threads that can wait bound these.
bool writer_wait(Writer *writer, Order order);

// From the return of the first to the call of the second, no order that yields runs, and no other
// import gets past here. The second is due even when the first fails.
bool writer_begin_import(Writer *writer, Error *error);
void writer_end_import(Writer *writer);

StoreFigures writer_figures(Writer *writer);

// NULL, with ERROR_CONFLICT, for a store that does not write.
Writer *store_writer(const Store *store, Error *error);
