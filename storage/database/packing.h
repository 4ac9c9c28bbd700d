// The blobs of the database. Each is a run of fields followed by their CRC-32.
//
// A number is unsigned LEB128, a time is a zigzag number, a text ends with a NUL, and floats and
// the checksum are little-endian.
//
//   batch      sections, each: user, count, and that many events
//   event      flags, item, then as the flags say: type (else the last one's, at first 0), time
//              less the last one in the batch, value as a float or as a double, id, request id
//   record     flags, count, aliases, count, attributes
//   attribute  name, flags, kind, and a text, a double, a time, a number (a boolean), or a count
//              and that many texts
//   selection  first batch, last batch, type, after, before, count, items
//
// Reading checks every id against the View, and anything amiss is ERROR_DAMAGED.
#pragma once

#include "core/data/live/draft.h"

// Zero-initialised, it is empty.
typedef struct {
    uint8_t *bytes;
    size_t size, capacity;
    Time last_time;
} Blob;

void blob_clear(Blob *blob);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Blob, blob_clear)

// Adds a section to a batch: `count` events of the user's, from position `first`.
void pack_events(Blob *batch, Id user, const History *history, uint32_t first, uint32_t count);

// Ends a batch. The others give a finished blob.
void pack_checksum(Blob *batch);
void pack_record(Blob *blob, const Record *record);
void pack_selection(Blob *blob, const Selection *selection);
void pack_item_row(Blob *blob, const ItemInput *row); // for an import's spool, not the database

typedef struct {
    const void *bytes;
    size_t size;
} Packed;

// Gives the list to which a user's events are appended.
typedef History *(*ListOf)(void *context, Id user);
bool unpack_batch(Packed packed, uint64_t batch, const View *view, ListOf list_of, void *context,
                  Error *error);

// A table from users to lists, and its ListOf.
GHashTable *lists_new(void);
History *lists_get(void *lists, Id user);

// The results point into `packed` and the arena.
bool unpack_record(Packed packed, const View *view, Arena *arena, Record *record, Error *error);
bool unpack_selection(Packed packed, const View *view, Arena *arena, Selection *selection,
                      Error *error);
bool unpack_item_row(Packed packed, Arena *arena, ItemInput *row, Error *error);

// Says that `what` does not read back. Always returns false.
bool stored_damage(Error *error, const char *what);
