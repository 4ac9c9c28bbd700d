// A request's write on its way to the store. The connection is suspended and no thread waits, so
// every connection's write can join the same commit.
#pragma once

#include "server/http/request.h"
#include "storage/store.h"

typedef struct {
    Write write;
    Arena arena; // for whatever the write points to that is not in the request
} Change;

// Fills in change->write, which comes with its kind set.
typedef bool (*ChangeReader)(Request *request, Change *change, Error *error);

// Reads the write and submits it. The reply, with its counts, goes once it is durable.
bool submit_change(Request *request, WriteKind kind, ChangeReader read, Error *error);

// Reads the one object or the array in the body, calling `read` for each with `size` zeroed bytes
// of input. Sets write.count, and returns the inputs or NULL.
typedef bool (*InputReader)(Request *request, json_t *value, Arena *arena, void *input,
                            Error *error);
void *read_batch(Request *request, Change *change, size_t size, InputReader read, Error *error);

// The ChangeReader for a write that needs only the id in the path.
bool read_path_id(Request *request, Change *change, Error *error);
