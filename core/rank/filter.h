// Conditions on the attributes and triples of items.
#pragma once

#include "core/rank/query.h"

// TEST_NOT passes an item that has none of the values. The others pass one that has any value that
// fits, so an item without the field fails them.
typedef enum { TEST_IN, TEST_NOT, TEST_BELOW, TEST_AT_MOST, TEST_ABOVE, TEST_AT_LEAST } Test;

typedef struct {
    Id field; // a relation, or NO_ID for a name that nothing has
    Test test;
    size_t n_values; // one, where the test is a comparison
    const Value *values;
} Condition;

// Passes the items that meet every condition. It borrows a part of the desk's memo, so it lasts
// until the next filter is made there, and for the desk's View only.
Filter *filter_new(const Desk *desk, const Condition *conditions, size_t count);

bool filter_passes(Filter *filter, Id item);

// About which share of the catalogue passes. Above zero.
float filter_share(const Filter *filter);

// All the items that pass, each once, where they are few. Otherwise returns false.
bool filter_lists_all(const Filter *filter, Ids *items);

// So few items that any model scores them sooner than it searches the catalogue.
static inline size_t filter_handful(const View *view) {
    return MIN(32 + view_item_log_length(view) / 512, 512);
}
