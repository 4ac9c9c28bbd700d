// A function that can fail takes an Error last, and returns false or NULL after filling it in.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    ERROR_NONE,
    ERROR_INVALID,         // the input is wrong
    ERROR_UNAUTHENTICATED, // no credential, or a bad one
    ERROR_FORBIDDEN,       // a good credential that may not do this
    ERROR_NOT_FOUND,
    ERROR_CONFLICT,  // right in itself, but not in the present state
    ERROR_TOO_LARGE, // over a documented limit
    ERROR_TOO_OFTEN, // over a rate limit
    ERROR_BUSY,      // a queue is full, or the server is stopping: try again
    ERROR_NO_SPACE,  // the disk is full
    ERROR_DAMAGED,   // something stored does not read back
    ERROR_CANCELLED,
    ERROR_FAILED, // anything else
} ErrorKind;

typedef struct {
    ErrorKind kind;
    char message[1024]; // valid UTF-8, for a person: the cause, and the remedy where there is one
} Error;

// Always returns false, so that a check reads `return error_set(...)`.
bool error_set(Error *error, ErrorKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);

// Puts context, such as a line number, in front of the message. Always returns false.
bool error_prefix(Error *error, const char *format, ...) G_GNUC_PRINTF(2, 3);
