// What the catalogue holds about one item, in one block.
#pragma once

#include "core/data/live/edit.h"
#include "core/data/view.h"

typedef struct {
    Item item;    // its aliases ascend
    bool deleted; // then it keeps only its aliases, so that their events do not bring it back
    size_t n_edges;
    const Edge *edges; // those that its attributes make, sorted
} Record;

// A copy that owns all it points to.
const Record *record_copy(Edit *edit, const Record *record);

// Ignores `edges`, which follow from the rest.
bool record_equal(const Record *a, const Record *b);

// The texts of a value: one, those of a list, or none.
size_t value_texts(const Value *value, const char *const **texts);
