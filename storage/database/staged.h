// The inside of a Staging, and the steps that the three kinds of import share.
#pragma once

#include "storage/database/writer.h"
#include "storage/staging.h"

// The latest rows of events, whose names are yet to be looked up.
typedef struct {
    size_t count, text_bytes;
    Event events[NAMES_TOGETHER];
    const char *users[NAMES_TOGETHER], *items[NAMES_TOGETHER];
    char text[NAMES_TOGETHER * 4 * (MAX_NAME_BYTES + 1)]; // their users, items, ids and request ids
} Inbox;

struct Staging {
    Live *live;
    Writer *writer; // NULL in a dry run
    ImportKind kind;
    Time began;

    // The rows, with ids of the import's own.
    Edit edit;
    Names names[NAME_KINDS];
    GArray *rows; // a History for each user, or an ItemInput or a Triple for each row
    Arena arena;  // what the ItemInputs point to
    GStringChunk *texts;
    Inbox inbox;

    // The commit.
    Id *live_ids[NAME_KINDS]; // by the import's own
    Hold *hold;
    Draft *rehearsal; // stands in for the writer's draft in a dry run
    Draft *aside;
    uint64_t first, last; // the sequence numbers reserved
    Committed result;
};

// The data that the import builds on.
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
