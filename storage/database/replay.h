// Brings the live data up to what the database holds. Starting up and following a primary are the
// same thing here: apply the rows that are newer than the View.
#pragma once

#include "storage/database/packing.h"
#include "storage/sql.h"

// Belongs to the one thread that publishes.
typedef struct {
    Live *live;
    Draft *draft;
    char *given_types; // overrules the stored event types, unless NULL
    char *types_text;  // of those in use
    GPtrArray *types;  // every EventTypes that some View may point to
    int64_t token;     // of the last start before the View
    Time heartbeat;
} Replay;

void replay_init(Replay *replay, const char *event_types);
void replay_clear(Replay *replay);

// Starts with no data, as from a new database. Takes over `types`.
void replay_blank(Replay *replay, EventTypes *types);

// `db` is inside a transaction. A failure leaves the View as it was.
bool replay_catch_up(Replay *replay, sqlite3 *db, Error *error);

static inline Packed column_packed(sqlite3_stmt *row, int column) {
    const void *bytes = sqlite3_column_blob(row, column);
    return (Packed){bytes, (size_t)sqlite3_column_bytes(row, column)};
}
