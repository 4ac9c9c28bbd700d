// Numbers names from 0, and finds them again through a hash table with a random key, so that no
// client can choose names that collide. Zero-initialised, it is empty.
#pragma once

#include "core/data/live/table.h"

typedef struct {
    uint32_t hash;
    Id id_plus_one; // 0 in a free slot
} NameSlot;

typedef struct {
    TABLE(const char *) texts;
    TABLE(NameSlot) slots;
    const unsigned char *key;
    uint32_t n_slots; // 0 or a power of two
    Id count;
} Names;

Id names_find(const Names *names, const char *text);

// NULL for an id that is forgotten or not given yet.
static inline const char *names_text(const Names *names, Id id) {
    return *table_get(names->texts, id);
}

// Gives `text` the next id, without looking for it. NULL uses up an id.
Id names_append(Names *names, Edit *edit, const char *text);
Id names_intern(Names *names, Edit *edit, const char *text);

// As names_intern for each of the texts, but several times faster in a table larger than the cache.
enum { NAMES_TOGETHER = 32 };
void names_intern_together(Names *names, Edit *edit, const char *const *texts, size_t count,
                           Id *ids);

// Starts to fetch what a search for `text` will read first.
void names_prefetch(const Names *names, const char *text);

// The id is not given again.
void names_forget(Names *names, Edit *edit, Id id);
void names_drop(Names *names, Edit *edit);

// Hashes other text that clients choose, under the key of a table that is not empty.
uint64_t names_hash(const Names *names, const void *bytes, size_t size);
