// An import on its way in. One thread at a time uses a Staging.
//
// Rows are gathered first, in a bounded amount of memory and in temporary files, and touch neither
// the database nor the writer. staging_commit then builds the new data aside, stores it in short
// transactions, and shows it with one last commit. Live events flow throughout. Other writes and
// other imports wait for the commit. Any step fails with ERROR_TOO_LARGE before memory runs out.
#pragma once

#include "storage/store.h"

typedef enum { IMPORT_EVENTS, IMPORT_ITEMS, IMPORT_TRIPLES } ImportKind;

typedef struct Staging Staging;

// A dry run counts as a real one would, stores nothing, and works on a store of any mode.
Staging *staging_new(Store *store, ImportKind kind, bool dry_run, Error *error);

// Without a commit, this abandons the import.
void staging_free(Staging *staging);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Staging, staging_free)

// Each checks one row and copies it. A row refused with ERROR_INVALID leaves the rest as it was.
bool staging_add_event(Staging *staging, const EventInput *event, Error *error);
bool staging_add_triple(Staging *staging, const TripleInput *triple, Error *error);

// A row changes what it says and keeps the rest, and its aliases add to those there are. So rows
// may repeat an item. With `replace`, an item's first row starts its record afresh.
bool staging_add_item(Staging *staging, const ItemInput *item, Error *error);

typedef struct {
    bool replace; // items absent from the file are hidden; triples absent from it go
    bool force;   // else a replacement that loses over a fifth is an ERROR_CONFLICT
} CommitOptions;

typedef struct {
    int64_t import;           // its number; 0 in a dry run
    WriteCounts counts;       // for items, each counts once however many rows it had
    uint64_t aliases_refused; // because they are items in their own right
    Counts after;             // the data with the import in it, in a dry run too
} Committed;

// Blocks until the import is durable and visible. Only staging_free may follow.
bool staging_commit(Staging *staging, CommitOptions options, Committed *committed, Error *error);
