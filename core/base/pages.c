// A large table asks for huge pages. In small ones, most reads would first miss the processor's
// cache of addresses, and filling the table would fault every 4 KiB.
#include "core/base/pages.h"

#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

void *pages_alloc(size_t count, size_t size) {
    if (count * size < HUGE_PAGE / 2)
        return g_aligned_alloc(count + 1, size, CACHE_LINE);
    size_t pages = (count * size + HUGE_PAGE - 1) / HUGE_PAGE;
    void *memory = g_aligned_alloc(pages, HUGE_PAGE, HUGE_PAGE);
    madvise(memory, pages * HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

void *pages_alloc0(size_t count, size_t size) {
    return memset(pages_alloc(count, size), 0, count * size);
}
