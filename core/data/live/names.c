#include "core/data/live/names.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { KEY_SIZE = XXH3_SECRET_SIZE_MIN };

uint64_t names_hash(const Names *names, const void *bytes, size_t size) {
    return XXH3_64bits_withSecret(bytes, size, names->key, KEY_SIZE);
}

static const NameSlot *slot_at(const Names *names, uint32_t place) {
    return table_get(names->slots, place & (names->n_slots - 1));
}

static uint32_t hash_text(const Names *names, const char *text) {
    return names->key ? (uint32_t)names_hash(names, text, strlen(text)) : 0;
}

Id names_find(const Names *names, const char *text) {
    uint32_t hash = hash_text(names, text);
    for (uint32_t place = hash;; place++) {
        NameSlot slot = *slot_at(names, place);
        if (!slot.id_plus_one)
            return NO_ID;
        const char *held = slot.hash == hash ? names_text(names, slot.id_plus_one - 1) : NULL;
        if (held && strcmp(held, text) == 0)
            return slot.id_plus_one - 1;
    }
}

void names_prefetch(const Names *names, const char *text) {
    __builtin_prefetch(slot_at(names, hash_text(names, text)));
}

static void place_slot(Names *names, Edit *edit, NameSlot slot) {
    uint32_t mask = names->n_slots - 1, place = slot.hash & mask;
    while (table_get(names->slots, place)->id_plus_one)
        place = (place + 1) & mask;
    *table_put(names->slots, edit, place) = slot;
}

static void grow(Names *names, Edit *edit) {
    if (!names->key) {
        unsigned char *key = edit_alloc(edit, KEY_SIZE);
        arc4random_buf(key, KEY_SIZE);
        names->key = key;
    }
    Names old = *names;
    names->slots.pages = (Pages){0};
    names->n_slots = MAX(2 * old.n_slots, PAGE_CELLS);
    for (uint32_t place = 0; place < old.n_slots; place++) {
        NameSlot slot = *table_get(old.slots, place);
        if (slot.id_plus_one)
            place_slot(names, edit, slot);
    }
    pages_drop(&old.slots.pages, edit);
}

Id names_append(Names *names, Edit *edit, const char *text) {
    if (names->count >= names->n_slots / 2)
        grow(names, edit);
    Id id = names->count++;
    if (text) {
        size_t length = strlen(text);
        *table_put(names->texts, edit, id) = memcpy(edit_alloc(edit, length + 1), text, length + 1);
        place_slot(names, edit, (NameSlot){hash_text(names, text), id + 1});
    }
    return id;
}

Id names_intern(Names *names, Edit *edit, const char *text) {
    Id id = names_find(names, text);
    return id == NO_ID ? names_append(names, edit, text) : id;
}

// A look-up reads a slot, a pointer and a text, each likely to miss the cache. Taking every text
// through one step at a time lets those misses overlap.
void names_intern_together(Names *names, Edit *edit, const char *const *texts, size_t count,
                           Id *ids) {
    uint32_t hashes[NAMES_TOGETHER];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = hash_text(names, texts[i]);
        __builtin_prefetch(slot_at(names, hashes[i]));
    }
    for (size_t i = 0; i < count; i++) {
        const NameSlot *slot = slot_at(names, hashes[i]);
        for (uint32_t next = hashes[i] + 1; slot->id_plus_one && slot->hash != hashes[i]; next++)
            slot = slot_at(names, next);
        ids[i] = slot->id_plus_one - 1;
        __builtin_prefetch(table_get(names->texts, ids[i]));
    }
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(names_text(names, ids[i]));
    for (size_t i = 0; i < count; i++) {
        const char *likely = names_text(names, ids[i]);
        if (!likely || strcmp(likely, texts[i]) != 0)
            ids[i] = names_intern(names, edit, texts[i]);
    }
}

void names_forget(Names *names, Edit *edit, Id id) {
    edit_drop(edit, names_text(names, id));
    *table_put(names->texts, edit, id) = NULL;
}

void names_drop(Names *names, Edit *edit) {
    for (Id id = 0; id < names->count; id++)
        edit_drop(edit, names_text(names, id));
    pages_drop(&names->texts.pages, edit);
    pages_drop(&names->slots.pages, edit);
    edit_drop(edit, names->key);
    *names = (Names){0};
}
