// The database as a file: who may write it, whether it is ours, and which format it has.
#pragma once

#include "storage/sql.h"

// Statements that take a database from format 1 to 2, from 2 to 3, and so on. Ends with NULL.
extern const char *const MIGRATIONS[];

// The connection that writes, and the lock that keeps a second one out.
typedef struct {
    sqlite3 *db;
    int lock; // a descriptor of PATH.lock, which holds the address of the server
} Primary;

// Creates the file if need be. One of an older format is copied to PATH.format-N and migrated.
// Until primary_accept, closing leaves any other file as it was found.
bool primary_open(Primary *primary, const char *path, const char *const *migrations, Error *error);

// Readies for writing a database that has been verified and has loaded well.
bool primary_accept(Primary *primary, bool replicated, Error *error);
void primary_close(Primary *primary);

bool primary_announce(const Primary *primary, const char *address, Error *error);

// Moves the log into the database and empties it, unless a reader is in the way. Never waits.
bool primary_empty_log(const Primary *primary);

// Says "cannot `action` `path`", with errno's cause. Always returns false.
bool file_error(Error *error, const char *action, const char *path);

// A read-only connection to a database of today's format.
sqlite3 *file_open_reader(const char *path, Error *error);

// `pragma` is "quick_check", or "integrity_check" to compare the indexes with their tables too.
bool file_verify(sqlite3 *db, const char *pragma, Error *error);

// Copies one moment of the database to a file named as by mkstemp, which only its owner may read.
// Returns a descriptor of it, or -1.
int file_copy_temporary(sqlite3 *db, char *template, Error *error);

// The same to a new file, which appears whole or not at all.
bool file_copy(sqlite3 *db, const char *target, Error *error);
