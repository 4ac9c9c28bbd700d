// Shares the processor between requests and background work.
#pragma once

#include <stddef.h>

// How many cores this process may keep busy, given its affinity and its container's quota.
size_t usable_cores(void);

// Steps of niceness. Even the last gets a little of a core that serving keeps full.
typedef enum { PRIORITY_REQUEST = 2, PRIORITY_BULK = 10, PRIORITY_JOB = 19 } Priority;

// Affects the calling thread, and those that it starts later. It cannot be undone.
void lower_thread_priority(Priority priority);
