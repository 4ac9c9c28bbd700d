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

// All the items that pass, where they are too few to be worth a search. Otherwise returns false.
bool filter_lists_all(const Filter *filter, Ids *items);
