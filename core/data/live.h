// The current View, and the freeing of what readers may still be using.
//
// A reader announces the epoch at which it came in a slot of its own, so entering and leaving take
// no lock and write nothing that another reader touches. Every function here suits any thread.
#pragma once

#include <glib.h>

#include "core/data/view.h"

typedef struct Live Live;

// Starts with an empty View. live_free needs every reader to have left, and runs what was deferred.
Live *live_new(void);
void live_free(Live *live);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Live, live_free)

// For the length of a request, on one thread. Calls may nest, and then give the same View.
const View *live_enter(Live *live);
void live_leave(Live *live);

// For a job or an export: a hold may last long and move between threads. It keeps alive its own
// View and nothing else, so it does not protect what live_defer is given.
typedef struct Hold Hold;
Hold *live_hold(Live *live);
const View *hold_view(const Hold *hold);
void hold_release(Hold *hold);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Hold, hold_release)

// Calls destroy(pointer), on some thread, once all who are now between live_enter and live_leave
// have left. Swap the pointer out first, with a sequentially consistent atomic.
void live_defer(Live *live, void *pointer, GDestroyNotify destroy);

// Frees what no reader can reach any more. The store calls it at least once a second.
void live_reclaim(Live *live);
