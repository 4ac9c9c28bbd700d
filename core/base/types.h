// The few types that every layer speaks.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Numbers a user, a node of the graph, a relation or an event type. Items are nodes.
// Live ids come from interning and are never reused. A Dataset, and the model trained on it,
// renumber them without gaps: those are dense ids.
typedef uint32_t Id;
#define NO_ID UINT32_MAX

// Microseconds since 1970, UTC, as g_get_real_time() gives them.
typedef int64_t Time;
#define NO_TIME INT64_MIN
#define SECOND INT64_C(1000000)
#define DAY (86400 * SECOND)

// One end's view of a triple.
typedef struct {
    Id node; // the other end
    uint32_t relation : 31;
    uint32_t backward : 1; // the triple's head is `node`
} Edge;

// What one person likes: each item once, oldest first, with those that have no time in front.
typedef struct {
    size_t count;
    const Id *items;
    const Time *times;    // NULL when no event has one
    const float *weights; // of the event types; 1 by default
} Likes;
