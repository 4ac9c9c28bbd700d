// Reclamation by epochs. Each publication or deferral ends an epoch, and what it took out of use is
// garbage that readers of that epoch or an earlier one may still see. A block also knows the epoch
// in which it was made, so a reader that stays for long keeps only the blocks of its own View.
//
// `lock` guards the two lists. Readers take it only to get their slot.
#include "core/data/live.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>

#include "core/data/live/state.h"

enum { CACHE_LINE = 64, FIRST_EPOCH = 1, OUTSIDE = 0, BLOCKS_AHEAD = 16 };

// A reader's slot: a thread's own, or one for a long hold.
struct Hold {
    alignas(CACHE_LINE) _Atomic uint64_t epoch;
    const View *view;
    unsigned depth;
    bool is_long;
    Live *live;
};

typedef struct {
    uint64_t epoch;    // the last in which it could be reached
    GPtrArray *blocks; // or NULL for a deferred pointer
    uint64_t kept_for; // the epoch of a reader whom every block may serve
    void *pointer;
    GDestroyNotify destroy;
} Garbage;

struct Live {
    _Atomic(const View *) view;
    _Atomic uint64_t epoch;
    pthread_key_t slot;

    alignas(CACHE_LINE) pthread_mutex_t lock;
    GPtrArray *holds;
    GArray *garbage; // oldest first
};

// ---- Readers

static Hold *hold_new(Live *live, bool is_long) {
    Hold *hold = g_aligned_alloc0(1, sizeof *hold, CACHE_LINE);
    hold->live = live;
    hold->is_long = is_long;
    pthread_mutex_lock(&live->lock);
    g_ptr_array_add(live->holds, hold);
    pthread_mutex_unlock(&live->lock);
    return hold;
}

void hold_release(Hold *hold) {
    Live *live = hold->live;
    pthread_mutex_lock(&live->lock);
    g_ptr_array_remove_fast(live->holds, hold);
    pthread_mutex_unlock(&live->lock);
}

static void release_at_thread_exit(void *hold) {
    hold_release(hold);
}

// If the epoch is the same afterwards, whoever ends it will see the slot.
static void take_view(Hold *hold) {
    Live *live = hold->live;
    uint64_t epoch;
    do {
        epoch = atomic_load(&live->epoch);
        atomic_store(&hold->epoch, epoch);
        hold->view = atomic_load(&live->view);
    } while (atomic_load(&live->epoch) != epoch);
}

const View *live_enter(Live *live) {
    Hold *hold = pthread_getspecific(live->slot);
    if (!hold) {
        hold = hold_new(live, false);
        pthread_setspecific(live->slot, hold);
    }
    if (hold->depth++ == 0)
        take_view(hold);
    return hold->view;
}

void live_leave(Live *live) {
    Hold *hold = pthread_getspecific(live->slot);
    if (--hold->depth == 0)
        atomic_store_explicit(&hold->epoch, OUTSIDE, memory_order_release);
}

Hold *live_hold(Live *live) {
    Hold *hold = hold_new(live, true);
    take_view(hold);
    return hold;
}

const View *hold_view(const Hold *hold) {
    return hold->view;
}

// ---- Garbage

// The epoch of the newest reader that may see the garbage, or OUTSIDE.
static uint64_t newest_reader(const Live *live, const Garbage *garbage) {
    uint64_t newest = OUTSIDE;
    for (guint i = 0; i < live->holds->len; i++) {
        Hold *hold = live->holds->pdata[i];
        uint64_t epoch = atomic_load(&hold->epoch);
        if (epoch <= garbage->epoch && (garbage->blocks || !hold->is_long))
            newest = MAX(newest, epoch);
    }
    return newest;
}

static void free_blocks_newer_than(Garbage *garbage, uint64_t reader) {
    guint kept = 0;
    for (guint i = 0; i < garbage->blocks->len; i++) {
        void *block = garbage->blocks->pdata[i];
        if (i + BLOCKS_AHEAD < garbage->blocks->len)
            __builtin_prefetch(garbage->blocks->pdata[i + BLOCKS_AHEAD]);
        if (block_epoch(block) > reader)
            block_free(block);
        else
            garbage->blocks->pdata[kept++] = block;
    }
    g_ptr_array_set_size(garbage->blocks, (gint)kept);
    garbage->kept_for = reader;
}

// Frees what it can, and returns whether anything is left. What a long reader keeps is gathered in
// `previous`, so that the list stays short however many commits pass.
static bool thin_out(Garbage *garbage, uint64_t reader, Garbage *previous) {
    if (reader == OUTSIDE || reader != garbage->kept_for)
        free_blocks_newer_than(garbage, reader);
    if (!garbage->blocks->len) {
        g_ptr_array_unref(garbage->blocks);
        return false;
    }
    if (!previous || !previous->blocks || previous->kept_for != reader)
        return true;
    g_ptr_array_extend_and_steal(previous->blocks, garbage->blocks);
    return false;
}

void live_reclaim(Live *live) {
    GSList *due = NULL; // destroyed outside the lock, since that may be slow or defer again
    pthread_mutex_lock(&live->lock);
    Garbage *list = (Garbage *)live->garbage->data;
    guint kept = 0;
    for (guint i = 0; i < live->garbage->len; i++) {
        uint64_t reader = newest_reader(live, &list[i]);
        if (!list[i].blocks && reader == OUTSIDE)
            due = g_slist_prepend(due, g_memdup2(&list[i], sizeof *list));
        else if (!list[i].blocks || thin_out(&list[i], reader, kept ? &list[kept - 1] : NULL))
            list[kept++] = list[i];
    }
    g_array_set_size(live->garbage, kept);
    pthread_mutex_unlock(&live->lock);

    for (GSList *link = due; link; link = link->next) {
        const Garbage *garbage = link->data;
        garbage->destroy(garbage->pointer);
    }
    g_slist_free_full(due, g_free);
}

static void end_epoch(Live *live, Garbage garbage) {
    pthread_mutex_lock(&live->lock);
    garbage.epoch = atomic_fetch_add(&live->epoch, 1);
    g_array_append_val(live->garbage, garbage);
    pthread_mutex_unlock(&live->lock);
    live_reclaim(live);
}

void live_defer(Live *live, void *pointer, GDestroyNotify destroy) {
    end_epoch(live, (Garbage){.pointer = pointer, .destroy = destroy});
}

// ---- The publisher

const View *live_current(Live *live) {
    return atomic_load(&live->view);
}

uint64_t live_epoch(Live *live) {
    return atomic_load(&live->epoch);
}

void live_publish(Live *live, const View *view, Edit *edit) {
    View *copy = edit_alloc(edit, sizeof *copy);
    *copy = *view;
    edit_drop(edit, live_current(live));
    GPtrArray *dropped = edit_keep(edit);
    atomic_store(&live->view, copy);
    end_epoch(live, (Garbage){.blocks = dropped});
}

Live *live_new(void) {
    Live *live = g_aligned_alloc0(1, sizeof *live, CACHE_LINE);
    atomic_init(&live->epoch, FIRST_EPOCH);
    pthread_key_create(&live->slot, release_at_thread_exit);
    pthread_mutex_init(&live->lock, NULL);
    live->holds = g_ptr_array_new_with_free_func(g_aligned_free);
    live->garbage = g_array_new(false, false, sizeof(Garbage));
    Edit edit = edit_begin(FIRST_EPOCH);
    live_publish(live, &(View){0}, &edit);
    return live;
}

void live_free(Live *live) {
    live_reclaim(live);
    View last = *live_current(live);
    Edit edit = edit_begin(live_epoch(live));
    state_drop(&last, &edit);
    edit_drop(&edit, live_current(live));
    end_epoch(live, (Garbage){.blocks = edit_keep(&edit)});

    pthread_key_delete(live->slot);
    pthread_mutex_destroy(&live->lock);
    g_ptr_array_unref(live->holds);
    g_array_unref(live->garbage);
    g_aligned_free(live);
}
