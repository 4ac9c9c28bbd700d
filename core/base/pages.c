// A large table asks for huge pages. In small ones, most reads would first miss the processor's
// cache of addresses, and filling the table would fault every 4 KiB. All but small tables get a
// mapping of their own: in malloc's heap the request would outlive them, and aligned blocks leave
// holes that their successors do not fit.
#include "core/base/pages.h"

#include <errno.h>
#include <glib.h>
#include <stdalign.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, SMALLEST_MAPPING = 128 << 10, HUGE_PAGE = 2 << 20 };

typedef struct {
    alignas(CACHE_LINE) size_t mapped; // bytes, or 0 in the heap
} Header;

void *pages_new(size_t count, size_t size) {
    size_t bytes = sizeof(Header) + count * size;
    if (bytes < SMALLEST_MAPPING)
        return (Header *)g_aligned_alloc0(1, bytes, alignof(Header)) + 1;
    size_t huge = (bytes + HUGE_PAGE / 4) / HUGE_PAGE; // the last is three quarters full, or more
    // The kernel aligns a mapping whose length is in whole huge pages.
    size_t mapped = huge ? (bytes / HUGE_PAGE + 1) * HUGE_PAGE : bytes;
    Header *header = mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (header == MAP_FAILED)
        g_error("cannot allocate %zu bytes: %s", bytes, g_strerror(errno));
    madvise(header, huge * HUGE_PAGE, MADV_HUGEPAGE);
    header->mapped = mapped;
    return header + 1;
}

void pages_free(void *table) {
    Header *header = (Header *)table - 1;
    if (header->mapped)
        munmap(header, header->mapped);
    else
        g_aligned_free(header);
}
