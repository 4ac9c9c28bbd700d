// Trained models in the database.
//
// versions.arrays lists the arrays as JSON objects with name, type ("float" or "id"), rows,
// columns, ragged (rows differ in length), length and per_user. Values take 4 bytes, little-endian,
// and a row of varying length is its length followed by its values. The arrays that are not per
// user follow one another, row by row, through version_chunks. Each row of version_users holds that
// user's row of every per-user array, in the same order. Checksums are CRC-32.
#pragma once

#include <jansson.h>

#include "core/models/trained.h"
#include "storage/store.h"

// `record` holds at least "model" and "options". Returns the new version's number, or 0. A failure
// leaves part of it behind, unseen, for versions_sweep.
uint32_t version_save(Store *store, const Arrays *arrays, const json_t *record, const Watch *watch,
                      Error *error);

// Reads a version back, whole or not at all. A fault in what is stored is ERROR_DAMAGED.
Trained *version_load(sqlite3 *db, uint32_t version, Error *error);

// Loads every stored version in turn, and fails at the first that is damaged.
bool versions_verify(sqlite3 *db, size_t *count, Error *error);

// The stored versions, newest first: each one's record, with its number under "version".
json_t *versions_list(sqlite3 *db, Error *error);

// How many users a version still has rows for.
bool version_count_users(sqlite3 *db, uint32_t version, int64_t *count, Error *error);

// Takes a version off the list at once. Its rows stay until versions_sweep.
bool version_withdraw(Store *store, uint32_t version, Error *error);

// Deletes the rows of withdrawn and half-saved versions. Nothing may be saving meanwhile.
bool versions_sweep(Store *store, Error *error);
