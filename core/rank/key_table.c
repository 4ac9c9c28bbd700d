#include "core/rank/key_table.h"

enum { SMALLEST_CAPACITY = 32 };

void key_table_reserve(KeyTable *table, size_t count) {
    if (2 * count <= table->capacity)
        return;
    KeyTable old = *table;
    for (table->capacity = SMALLEST_CAPACITY; table->capacity <= 2 * count;)
        table->capacity *= 2;
    table->slots = arena_new0(table->arena, KeySlot, table->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].used)
            *key_table_slot(table, old.slots[i].key) = old.slots[i];
}

void key_table_add_all(KeyTable *table, const Id *ids, size_t count) {
    key_table_reserve(table, table->count + count);
    for (size_t i = 0; i < count; i++)
        key_table_add(table, ids[i]);
}
