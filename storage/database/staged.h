// The inside of a Staging, and the steps that the three kinds of import share.
#pragma once

#include "storage/database/writer.h"
#include "storage/spool.h"
#include "storage/staging.h"

// The latest rows of events or triples, whose names are yet to be looked up.
typedef struct {
    size_t count, text_bytes;
    Event events[NAMES_TOGETHER];
    const char *users[NAMES_TOGETHER], *items[NAMES_TOGETHER];
    const char *ends[NAMES_TOGETHER];                     // of triples: a head and a tail for each
    char text[NAMES_TOGETHER * 4 * (MAX_NAME_BYTES + 1)]; // an event has up to four texts
} Inbox;

// A copy of `text`, which may be NULL, that lasts until the inbox is emptied.
const char *inbox_keep(Inbox *inbox, const char *text);

// One user's events.
typedef struct {
    History list; // those that are not in a spool
    Time latest;
    Time erased_at; // or NO_TIME
} Gathered;

struct Staging {
    Live *live;
    const char *path;
    Writer *writer; // NULL in a dry run
    ImportKind kind;
    Time began;
    Hold *hold;
    size_t most_spare, unchecked_bytes; // for staged_afford

    // The rows. Events and triples have ids of the import's own.
    Edit edit;
    Names names[NAME_KINDS]; // empty once they are interned
    uint64_t n_rows;
    GArray *rows;     // a Gathered for each user, or a Triple for each row
    size_t row_bytes; // gathered since memory was last relieved of them
    size_t most_row_bytes;
    GPtrArray *spools; // of FILE: one with the rows of items, or several with events by user
    Inbox inbox;
    Blob blob;
    Arena arena;

    // The commit.
    Id *live_ids[NAME_KINDS]; // by the import's own
    Draft *rehearsal;         // stands in for the writer's draft in a dry run
    Draft *aside;
    uint64_t first, last;   // the sequence numbers reserved
    int64_t has_older_rows; // which its own may outdate
    Committed result;
};

// Comes before the import takes about this much more memory, and fails when too little would be
// left.
bool staged_afford(Staging *staging, size_t bytes, Error *error);

// What a name takes in a table, beside its text.
enum { NAME_OVERHEAD = 96 };

// Adds an empty spool.
FILE *staged_spool(Staging *staging, Error *error);

// The data that the commit builds on.
const View *staged_base(const Staging *staging);

// Fills in live_ids, leaving out forgotten names, and begins `aside`.
bool staged_intern(Staging *staging, Error *error);

// Reserves numbers for up to `rows` rows.
bool staged_reserve(Staging *staging, uint64_t rows, Error *error);

// One short transaction, which a dry run skips.
bool staged_store(Staging *staging, Apply apply, void *context, Error *error);

// Each takes an import from its rows to the point where it can be published.
bool staged_prepare_events(Staging *staging, Error *error);
bool staged_prepare_items(Staging *staging, CommitOptions options, Error *error);
bool staged_prepare_triples(Staging *staging, CommitOptions options, Error *error);
