// Threads for the arithmetic of a job. They inherit the priority of the thread that makes the pool.
#pragma once

#include <glib.h>

#include "core/base/arena.h"

typedef struct Pool Pool;

// Does part `index` of some work. `scratch` belongs to the running thread, and what the task
// allocates there is released when it returns.
typedef void (*Task)(void *context, size_t index, Arena *scratch);

// The calling thread counts as one of `threads`.
Pool *pool_new(size_t threads);
void pool_free(Pool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pool, pool_free)

size_t pool_threads(const Pool *pool);

// Runs parts 0 to count - 1, each on whichever thread is free, and returns when all are done.
// Results must depend on `index` alone, never on the thread. Tasks must not call pool_run.
void pool_run(Pool *pool, size_t count, Task task, void *context);
