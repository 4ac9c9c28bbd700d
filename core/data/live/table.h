// An endless array of small cells, all zero until written. It is cut into pages, so that a write
// copies one page and the list of pages, and shares the rest with earlier Views.
#pragma once

#include "core/data/live/edit.h"

enum { PAGE_CELLS = 256, MAX_CELL_SIZE = 16 };

typedef struct {
    char **pages; // NULL where nothing was written
    uint32_t count;
} Pages;

// `cell` is never used: it carries the type to the macros below.
#define TABLE(Cell)                                                                                \
    union {                                                                                        \
        Pages pages;                                                                               \
        __typeof__(Cell) *cell;                                                                    \
    }

// A pointer to a cell, to read or to write. One to write lasts as long as the edit.
#define table_get(table, index)                                                                    \
    ((__typeof__(*(table).cell) const *)pages_get(&(table).pages, index, sizeof *(table).cell))
#define table_put(table, edit, index)                                                              \
    ((__typeof__((table).cell))pages_put(&(table).pages, edit, index, sizeof *(table).cell))

static inline const void *pages_get(const Pages *pages, uint32_t index, size_t cell_size) {
    static const uint64_t ZERO[MAX_CELL_SIZE / sizeof(uint64_t)];
    const char *page = index / PAGE_CELLS < pages->count ? pages->pages[index / PAGE_CELLS] : NULL;
    return page ? (const void *)(page + index % PAGE_CELLS * cell_size) : ZERO;
}

void *pages_put(Pages *pages, Edit *edit, uint32_t index, size_t cell_size);

// Empties the table. What its cells point to is the caller's to drop.
void pages_drop(Pages *pages, Edit *edit);
