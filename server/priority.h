// Shares the processor between requests and background work.
//
// Jobs, imports, exports and backups run only when a core has nothing else to do. Any higher
// priority would now and then hold a request up for a whole tick of the kernel's clock. So that
// they still end when requests fill the cores, a busy serving thread takes short rests.
#pragma once

#include <stddef.h>
#include <stdint.h>

// How many cores this process may keep busy, given its affinity and its container's quota.
size_t usable_cores(void);

// All but the last are steps of niceness.
typedef enum { PRIORITY_REQUEST = 2, PRIORITY_LOADING = 10, PRIORITY_BACKGROUND } Priority;

// Affects the calling thread, and those that it starts later. It cannot be undone.
void lower_thread_priority(Priority priority);

// A serving thread's time since it last considered a rest. Zero-initialised, it is ready.
typedef struct {
    int64_t began, worked_before; // microseconds, on the wall and on the thread's own clock
} Stint;

// Call it between requests, while there is background work.
void rest_if_busy(Stint *stint);
