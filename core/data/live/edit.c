#include "core/data/live/edit.h"

#include <assert.h>
#include <string.h>

// Comes just before each block.
typedef struct {
    uint64_t epoch;
    uint32_t place; // in the `fresh` list of the edit that made it
    uint32_t size;
} Header;

static Header *header_of(const void *block) {
    return (Header *)block - 1;
}

uint64_t block_epoch(const void *block) {
    return header_of(block)->epoch;
}

void block_free(void *block) {
    explicit_bzero(block, header_of(block)->size);
    g_free(header_of(block));
}

static bool is_fresh(const Edit *edit, const void *block) {
    if (!edit->fresh->len) // spares a read of each block when a whole View is dropped
        return false;
    uint32_t place = header_of(block)->place;
    return place < edit->fresh->len && edit->fresh->pdata[place] == block;
}

static void *list_as_fresh(Edit *edit, void *block) {
    header_of(block)->place = edit->fresh->len;
    g_ptr_array_add(edit->fresh, block);
    return block;
}

Edit edit_begin(uint64_t epoch) {
    return (Edit){epoch, g_ptr_array_new(), g_ptr_array_new()};
}

GPtrArray *edit_keep(Edit *edit) {
    GPtrArray *dropped = edit->dropped;
    g_ptr_array_unref(edit->fresh);
    *edit = (Edit){0};
    return dropped;
}

void edit_discard(Edit *edit) {
    if (!edit->fresh)
        return;
    g_ptr_array_set_free_func(edit->fresh, block_free);
    g_ptr_array_unref(edit_keep(edit));
}

void edit_absorb(Edit *edit, Edit *other) {
    for (guint i = 0; i < other->fresh->len; i++)
        list_as_fresh(edit, other->fresh->pdata[i]);
    g_ptr_array_extend_and_steal(edit->dropped, edit_keep(other));
}

void *edit_alloc(Edit *edit, size_t size) {
    assert(size <= UINT32_MAX);
    Header *header = g_malloc(sizeof *header + size);
    *header = (Header){.epoch = edit->epoch, .size = (uint32_t)size};
    return list_as_fresh(edit, header + 1);
}

void *edit_own(Edit *edit, const void *block, size_t size) {
    size_t old_size = block ? header_of(block)->size : 0;
    if (block && is_fresh(edit, block)) {
        if (size <= old_size)
            return (void *)block;
        size += size / 2; // it has grown once in this edit, and will probably grow again
    }
    char *copy = edit_alloc(edit, size);
    size_t kept = MIN(old_size, size);
    if (block)
        memcpy(copy, block, kept);
    memset(copy + kept, 0, size - kept);
    edit_drop(edit, block);
    return copy;
}

void edit_drop(Edit *edit, const void *block) {
    if (!block)
        return;
    if (!is_fresh(edit, block)) {
        g_ptr_array_add(edit->dropped, (void *)block);
        return;
    }
    uint32_t place = header_of(block)->place;
    header_of(edit->fresh->pdata[edit->fresh->len - 1])->place = place;
    block_free(g_ptr_array_steal_index_fast(edit->fresh, place));
}
