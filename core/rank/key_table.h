// A hash table from 64-bit keys to numbers, in an arena, for the small sets that a query needs.
#pragma once

#include "core/base/arena.h"
#include "core/base/types.h"

typedef struct {
    uint64_t key;
    uint32_t value;
    bool used;
} KeySlot;

// With only `arena` set, it is empty and ready.
typedef struct {
    Arena *arena;
    size_t count, capacity; // `capacity` is 0 or a power of two
    KeySlot *slots;
} KeyTable;

// Makes room for `count` keys in all, which spares the table growing step by step.
void key_table_reserve(KeyTable *table, size_t count);

// The key's slot, or the unused one where it belongs.
static inline KeySlot *key_table_slot(const KeyTable *table, uint64_t key) {
    size_t last = table->capacity - 1, at = (key * UINT64_C(0x9e3779b97f4a7c15) >> 36) & last;
    while (table->slots[at].used && table->slots[at].key != key)
        at = (at + 1) & last;
    return &table->slots[at];
}

// The key's value, or 0 when it is absent.
static inline uint32_t key_table_get(const KeyTable *table, uint64_t key) {
    return table->count ? key_table_slot(table, key)->value : 0;
}

// Where the key's value is kept, until the next key is added. A new key starts at 0.
static inline uint32_t *key_table_at(KeyTable *table, uint64_t key) {
    if (2 * table->count >= table->capacity)
        key_table_reserve(table, 2 * table->count + 1);
    KeySlot *slot = key_table_slot(table, key);
    table->count += !slot->used;
    slot->used = true;
    slot->key = key;
    return &slot->value;
}

// For a table that is used as a set. True when the key is new.
static inline bool key_table_add(KeyTable *table, uint64_t key) {
    return (*key_table_at(table, key))++ == 0;
}

void key_table_add_all(KeyTable *table, const Id *ids, size_t count);
