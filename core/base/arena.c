#include "core/base/arena.h"

#include <sanitizer/asan_interface.h>
#include <stdint.h>
#include <string.h>

enum { ALIGNMENT = 32, SMALLEST_BLOCK = 64 * 1024 };

// The bytes are aligned by hand. The hole that a freed aligned block leaves in glibc's heap is too
// small for the next one of its size, so an arena made again and again would grow the heap.
struct ArenaBlock {
    ArenaBlock *next;
    size_t capacity;
    char *bytes;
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
        ArenaBlock *block = g_malloc(sizeof *block + ALIGNMENT + capacity);
        char *bytes = (char *)(block + 1) + -(uintptr_t)(block + 1) % ALIGNMENT;
        *block = (ArenaBlock){spare ? spare->next : NULL, capacity, bytes};
        ASAN_POISON_MEMORY_REGION(block->bytes, capacity);
        g_free(spare);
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
        g_free(block);
    }
    *arena = (Arena){0};
}
