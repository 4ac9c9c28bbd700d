#include "core/data/live/table.h"

#include <assert.h>

void *pages_put(Pages *pages, Edit *edit, uint32_t index, size_t cell_size) {
    assert(cell_size <= MAX_CELL_SIZE);
    uint32_t page = index / PAGE_CELLS;
    pages->count = MAX(pages->count, page + 1);
    pages->pages = edit_own(edit, pages->pages, pages->count * sizeof *pages->pages);
    pages->pages[page] = edit_own(edit, pages->pages[page], PAGE_CELLS * cell_size);
    return pages->pages[page] + index % PAGE_CELLS * cell_size;
}

void pages_drop(Pages *pages, Edit *edit) {
    for (uint32_t page = 0; page < pages->count; page++)
        edit_drop(edit, pages->pages[page]);
    edit_drop(edit, pages->pages);
    *pages = (Pages){0};
}
