// Decides what each column of an items file becomes, from its name and from one pass over its
// cells.
#pragma once

#include "storage/import/scan.h"

typedef struct {
    Column *column;
    ColumnRole role;
    bool declared;   // by the header or an option, so every cell must fit the role
    char separator;  // within a list; 0 for none
    char *attribute; // NULL for a role that makes none
} ItemColumn;

typedef struct {
    Column *id;
    size_t count; // the other columns, in the file's order
    ItemColumn *columns;
    GHashTable *rows_left; // by item_key, for items with several rows: how many follow the first
} Roles;

// Fills in `roles`, which starts zeroed, and records each decision in the scan.
bool roles_decide(Scan *scan, Roles *roles, Error *error);
void roles_clear(Roles *roles);

// A hash that stands for an id or a value where only repeats matter.
void *item_key(const char *text);
