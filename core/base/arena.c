#include "core/base/arena.h"

#include <sanitizer/asan_interface.h>
#include <stdalign.h>
#include <string.h>

#include "core/base/pages.h"

enum { ALIGNMENT = 32, SMALLEST_BLOCK = 64 * 1024 };

struct ArenaBlock {
    ArenaBlock *next;
    size_t capacity;
    alignas(ALIGNMENT) char bytes[];
};

// Moves on to the next block, which is replaced if it is too small. Blocks double, so that an arena
// settles after a few rounds.
static void advance(Arena *arena, size_t needed) {
    ArenaBlock **link = arena->current ? &arena->current->next : &arena->first;
    ArenaBlock *spare = *link;
    if (!spare || spare->capacity < needed) {
        size_t capacity = MAX(needed + needed / 4, SMALLEST_BLOCK);
        if (arena->current)
            capacity = MAX(capacity, MIN(2 * arena->current->capacity, 1024U * SMALLEST_BLOCK));
        ArenaBlock *block = pages_alloc(sizeof *block + capacity, 1);
        *block = (ArenaBlock){.next = spare ? spare->next : NULL, .capacity = capacity};
        ASAN_POISON_MEMORY_REGION(block->bytes, capacity);
        g_aligned_free(spare);
        *link = block;
    }
    arena->current = *link;
    arena->used = 0;
}

void *arena_alloc(Arena *arena, size_t count, size_t size) {
    size_t bytes;
    if (!g_size_checked_mul(&bytes, count, size) || bytes > G_MAXSSIZE / 2)
        g_error("an arena was asked for %zu values of %zu bytes", count, size);
    size_t padded = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!arena->current || arena->current->capacity - arena->used < padded)
        advance(arena, padded);
    char *memory = arena->current->bytes + arena->used;
    arena->used += padded;
    ASAN_POISON_MEMORY_REGION(memory, padded);
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    return memory;
}

void *arena_alloc0(Arena *arena, size_t count, size_t size) {
    return memset(arena_alloc(arena, count, size), 0, count * size);
}

void *arena_copy(Arena *arena, const void *values, size_t count, size_t size) {
    void *copy = arena_alloc(arena, count, size);
    return count ? memcpy(copy, values, count * size) : copy;
}

char *arena_strdup(Arena *arena, const char *text) {
    return arena_copy(arena, text, strlen(text) + 1, 1);
}

ArenaMark arena_mark(const Arena *arena) {
    return (ArenaMark){arena->current, arena->used};
}

void arena_rewind(Arena *arena, ArenaMark mark) {
    arena->current = mark.block;
    arena->used = mark.used;
}

void arena_reset(Arena *arena) {
    arena_rewind(arena, (ArenaMark){0});
}

void arena_clear(Arena *arena) {
    for (ArenaBlock *block = arena->first, *next; block; block = next) {
        next = block->next;
        g_aligned_free(block);
    }
    *arena = (Arena){0};
}
