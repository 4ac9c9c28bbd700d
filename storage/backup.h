// Copies of a database, and proof that one is whole. All of them work while a server writes.
#pragma once

#include "core/base/error.h"
#include "core/data/view.h"

// Copies one moment of the database to a new file that only its owner may read.
bool backup_to_file(const char *path, const char *target, Error *error);

// The same to a file with no name, on the database's disk. Returns its descriptor, or -1.
int backup_to_descriptor(const char *path, Error *error);

// Removes what backup_to_descriptor left if its process was killed: such a copy may hold users who
// have been erased since.
void backup_sweep(const char *path);

typedef struct {
    Counts counts;
    size_t versions;
} Checked;

// Checks every page and index, then loads all the data and every stored model.
bool backup_check(const char *path, Checked *checked, Error *error);
