// Scratch memory that belongs to one thread. Allocating moves a pointer, and everything is released
// at once. Released memory is kept for reuse, so a warm arena never calls malloc.
#pragma once

#include <glib.h>
#include <stddef.h>

typedef struct ArenaBlock ArenaBlock;

// Zero-initialised, it is empty and ready.
typedef struct {
    ArenaBlock *first, *current;
    size_t used; // bytes of `current`
} Arena;

typedef struct {
    ArenaBlock *block;
    size_t used;
} ArenaMark;

// Room for `count` values, aligned for vector loads. Never NULL.
void *arena_alloc(Arena *arena, size_t count, size_t size);
void *arena_alloc0(Arena *arena, size_t count, size_t size);
#define arena_new(arena, Type, count) ((Type *)arena_alloc(arena, count, sizeof(Type)))
#define arena_new0(arena, Type, count) ((Type *)arena_alloc0(arena, count, sizeof(Type)))

void *arena_copy(Arena *arena, const void *values, size_t count, size_t size);
char *arena_strdup(Arena *arena, const char *text);

// arena_rewind releases what was allocated since the mark, and arena_reset releases everything.
ArenaMark arena_mark(const Arena *arena);
void arena_rewind(Arena *arena, ArenaMark mark);
void arena_reset(Arena *arena);

// Gives the memory back to the system.
void arena_clear(Arena *arena);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arena, arena_clear)
