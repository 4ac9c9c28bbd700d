// What sort of cells a column holds.
#pragma once

#include "storage/table/column.h"

// Zeroed, it is the profile of no cells.
typedef struct {
    // Exact counts. `flags` and `shop_kinds` stop at the first cell that is not one.
    uint64_t filled, flags, booleans, shop_kinds;
    uint64_t bracketed, with_bar, with_semicolon, with_comma;
    // Estimates, in a long column.
    uint64_t numbers, timestamps, dates, describing, some_flags;

    uint64_t sampled;     // cells on the first row of an item, up to a limit
    GHashTable *distinct; // among those
} Profile;

// Counts a cell that is not empty. `is_first` says that no earlier row had its item.
void profile_add(Profile *profile, const Column *column, const char *text, bool is_first);
void profile_clear(Profile *profile);

// Whether hardly any items share a value.
bool profile_is_unique(const Profile *profile);
