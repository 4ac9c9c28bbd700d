#include "core/base/pool.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

// A training step lasts well under a millisecond, and waking a sleeping thread takes a good part of
// that. So a thread polls this many times before it sleeps.
enum { POLLS = 20000 };

struct Pool {
    size_t threads;
    pthread_t *helpers; // [threads - 1]
    Arena scratch;      // the caller's

    pthread_mutex_t lock; // guards the work in hand, and every change to `round` and `working`
    pthread_cond_t started, finished;
    Task task; // NULL between rounds
    void *context;
    size_t count;
    bool closing;
    atomic_size_t round, working, next_index;
};

static void take_parts(Pool *pool, Task task, Arena *scratch) {
    for (size_t index; (index = atomic_fetch_add(&pool->next_index, 1)) < pool->count;) {
        task(pool->context, index, scratch);
        arena_reset(scratch);
    }
}

// A helper that wakes late finds no task and is not waited for, so that a core lost to serving
// does not stall the job.
static void *help(void *argument) {
    Pool *pool = argument;
    g_auto(Arena) scratch = {0};
    for (size_t seen = 0;;) {
        for (int poll = 0; poll < POLLS && pool->round == seen; poll++)
            continue;
        pthread_mutex_lock(&pool->lock);
        while (pool->round == seen)
            pthread_cond_wait(&pool->started, &pool->lock);
        seen = pool->round;
        Task task = pool->task;
        bool closing = pool->closing;
        pool->working += task != NULL;
        pthread_mutex_unlock(&pool->lock);
        if (closing)
            return NULL;
        if (!task)
            continue;

        take_parts(pool, task, &scratch);
        pthread_mutex_lock(&pool->lock);
        pool->working--;
        pthread_cond_signal(&pool->finished);
        pthread_mutex_unlock(&pool->lock);
    }
}

Pool *pool_new(size_t threads) {
    Pool *pool = g_new0(Pool, 1);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->started, NULL);
    pthread_cond_init(&pool->finished, NULL);
    pool->helpers = g_new(pthread_t, threads);
    pool->threads = 1;
    while (pool->threads < threads &&
           pthread_create(&pool->helpers[pool->threads - 1], NULL, help, pool) == 0)
        pool->threads++;
    return pool;
}

void pool_free(Pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pool->round++;
    pthread_cond_broadcast(&pool->started);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i + 1 < pool->threads; i++)
        pthread_join(pool->helpers[i], NULL);
    arena_clear(&pool->scratch);
    g_free(pool->helpers);
    g_free(pool);
}

size_t pool_threads(const Pool *pool) {
    return pool->threads;
}

void pool_run(Pool *pool, size_t count, Task task, void *context) {
    pthread_mutex_lock(&pool->lock);
    pool->task = task;
    pool->context = context;
    pool->count = count;
    pool->next_index = 0;
    if (count > 1) {
        pool->round++;
        pthread_cond_broadcast(&pool->started);
    }
    pthread_mutex_unlock(&pool->lock);

    take_parts(pool, task, &pool->scratch);

    for (int poll = 0; poll < POLLS && pool->working; poll++)
        continue;
    pthread_mutex_lock(&pool->lock);
    while (pool->working)
        pthread_cond_wait(&pool->finished, &pool->lock);
    pool->task = NULL;
    pthread_mutex_unlock(&pool->lock);
}
