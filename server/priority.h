// Keeps background work out of the way of requests.
#pragma once

// Steps of niceness. Even the last gets a little of a core that serving keeps full.
typedef enum { PRIORITY_REQUEST = 2, PRIORITY_BULK = 10, PRIORITY_JOB = 19 } Priority;

// Affects the calling thread, and those that it starts later. It cannot be undone.
void lower_thread_priority(Priority priority);
