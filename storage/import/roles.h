// Decides what each column of an items file becomes, from its name and from one pass over its
// cells.
#pragma once

#include "storage/import/variants.h"

typedef struct {
    Column *column;
    ColumnRole role;
    bool declared;          // by the header or an option, so every cell must fit the role
    char separator;         // within a list; 0 for none
    char *attribute;        // NULL for a role that makes none
    const Column *named_by; // or NULL; its cell, such as "Size", replaces `attribute`
} ItemColumn;

typedef struct {
    Column *id;
    size_t count; // the other columns, in the file's order
    ItemColumn *columns;
    GHashTable *rows_left; // by text_key, for items with several rows: how many follow the first
    Variants *variants;    // NULL without a column of parents
} Roles;

// Fills in `roles`, which starts zeroed, and records each decision in the scan.
bool roles_decide(Scan *scan, Roles *roles, Error *error);
void roles_clear(Roles *roles);

bool roles_have_attribute(const Roles *roles, const char *attribute);
