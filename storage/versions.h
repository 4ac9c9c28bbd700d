// Trained models in the database.
//
// versions.arrays lists the arrays as JSON objects with name, type ("float" or "id"), rows, columns
// (0 where rows differ in length) and per_user. Values take 4 bytes, little-endian, and a row of
// varying length is its length followed by its values. The arrays that are not per user follow one
// another, row by row, through version_chunks. Each row of version_users holds that user's row of
// every per-user array, in the same order. Checksums are CRC-32.
#pragma once

#include <jansson.h>
#include <sqlite3.h>

#include "core/models/trained.h"

// Reads a version back, whole or not at all. A fault in what is stored is ERROR_DAMAGED.
Trained *version_load(sqlite3 *db, uint32_t version, Error *error);

// Loads every stored version in turn, and fails at the first that is damaged.
bool versions_verify(sqlite3 *db, size_t *count, Error *error);
