// The writer's transaction: a draft of the live data, and the SQL that keeps the file equal to it.
#pragma once

#include "storage/database/replay.h"

typedef struct {
    sqlite3 *db;
    Draft *draft;
    GHashTable *statements; // by the address of their text
    Id saved[NAME_KINDS];   // how many names of each kind are in the file
    Time now;
    bool erased; // the log now holds what must go
} Session;

// As sql_run. `sql` is a literal, and is compiled once.
bool session_run(Session *session, const char *sql, const SqlValue *arguments, Error *error);

// Takes `count` sequence numbers, and returns the first.
uint64_t session_number(Session *session, uint64_t count);

// Stores the draft's new names and the changes that it lists, and settles it.
bool session_flush(Session *session, Error *error);

// These store rows under the numbers from `first` on.
bool session_put_batch(Session *session, uint64_t first, const Blob *batch, Error *error);
bool session_put_items(Session *session, uint64_t first, const View *view, const Id *nodes,
                       size_t count, Error *error);
bool session_put_facts(Session *session, uint64_t first, const View *view, const Triple *facts,
                       size_t count, Error *error);

// Deletes the rows that the items and triples with these numbers have outdated.
bool session_prune(Session *session, uint64_t first, uint64_t last, Error *error);

// Deletes the imports that were never published, with their rows.
bool session_sweep(Session *session, Error *error);
