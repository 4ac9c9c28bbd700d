// The memory of the live data. It comes in blocks, and a block that readers may see never changes.
//
// An Edit records the blocks that one draft made and those that it stopped using. If the draft is
// published, the second kind are freed when their readers have left. If not, the first kind are.
#pragma once

#include <glib.h>

#include "core/base/types.h"

typedef struct {
    uint64_t epoch;     // no reader that came before it can see what this edit makes
    GPtrArray *fresh;   // made here, so still writable
    GPtrArray *dropped; // shared with published Views
} Edit;

Edit edit_begin(uint64_t epoch);

// Each ends the edit. edit_keep hands over the dropped blocks, and edit_absorb ends `other`.
void edit_discard(Edit *edit);
GPtrArray *edit_keep(Edit *edit);
void edit_absorb(Edit *edit, Edit *other);

// Not zeroed. A block holds under 4 GB.
void *edit_alloc(Edit *edit, size_t size);

// `block` if it is fresh and holds `size` bytes, or else a copy that replaces it. Bytes beyond the
// old ones are zero. `block` may be NULL, here and below.
void *edit_own(Edit *edit, const void *block, size_t size);
void edit_drop(Edit *edit, const void *block);

uint64_t block_epoch(const void *block);

// Wipes the block first, so that an erased name does not linger in the heap.
void block_free(void *block);
