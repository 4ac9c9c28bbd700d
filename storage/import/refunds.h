// Signs that a row of events is a refund, in the columns that no field reads. Shops record refunds
// in many ways, and one that goes unseen counts as a purchase.
#pragma once

#include "storage/import/scan.h"

typedef struct {
    const Column *column;
    bool is_flag, is_amount; // besides a word such as "refund", true or a minus is then a sign
    bool reported;
} Sign;

typedef struct {
    bool are_sales; // what a library lends is returned too, so only a sale is undone by that
    size_t count;
    Sign *signs; // for the caller to free
} Refunds;

// Comes after all columns are claimed. With status=none it watches nothing.
Refunds refunds_watch(const Scan *scan, bool are_sales);

// The first sign in the current row, or NULL.
Sign *refunds_find_sign(const Refunds *refunds);

// As scan_skip, with a warning for each column.
Reading refunds_skip(Scan *scan, Sign *sign);

bool refunds_is_void_status(const Refunds *refunds, const char *status);
