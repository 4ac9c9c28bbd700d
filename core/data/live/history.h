// One user's events, at 24 bytes each.
//
// A History is either a list that its owner appends to and clears, or lies in a View, made by
// history_join. Those are sorted by time and then by batch, and NULL stands for an empty one.
//
// A long one in a View is cut into parts, which it shares with its predecessor up to the first new
// event. Each full part has a sieve, a Bloom filter that lets most searches pass it by. So adding a
// recent event costs about the same however many the user has.
#pragma once

#include "core/base/arena.h"
#include "core/data/live/names.h"
#include "core/data/view.h"

enum { MAX_EVENT_TYPES = UINT16_MAX, MAX_HISTORY_BYTES = 1 << 30, PART_EVENTS = 1024 };

typedef struct {
    Time time;
    Id item;
    union {
        float value;
        uint32_t note; // where in `notes` its exact value, its id and its request id lie
    };
    uint64_t type : 16;
    uint64_t verdict : 2;
    uint64_t noted : 1;
    uint64_t batch : 45; // the sequence number of the stored batch that holds it
} PackedEvent;

typedef struct History History;
struct History {
    PackedEvent *events; // NULL where there are parts
    union {
        char *notes;
        const History **parts; // each of PART_EVENTS events, but for the last
    };
    uint32_t count, note_bytes;
    uint32_t capacity, note_capacity; // of a list
};

typedef struct {
    Time time;
    double value;
    Id item, type;
    uint64_t batch;
    Verdict verdict;
    const char *id, *request_id; // or NULL
} Event;

static inline uint32_t history_count(const History *history) {
    return history ? history->count : 0;
}

static inline size_t history_bytes(const History *history) {
    return history ? history->count * sizeof(PackedEvent) + history->note_bytes : 0;
}

// The part that holds a position of a history in a View. A short one is its own only part.
static inline const History *history_part(const History *history, uint32_t position) {
    return history->events ? history : history->parts[position / PART_EVENTS];
}

static inline const PackedEvent *history_at(const History *history, uint32_t position) {
    return history->events ? &history->events[position]
                           : &history_part(history, position)->events[position % PART_EVENTS];
}

Event history_event(const History *history, uint32_t position);
double history_value(const History *history, uint32_t position);

// False when no event of the part names this very node.
bool part_may_name(const History *part, Id node);

void history_reserve(History *list, uint32_t more);
void history_append(History *list, const Event *event);
void history_append_from(History *list, const History *from, uint32_t position);
void history_clear(History *list);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(History, history_clear)

// Keeps the order of events that tie.
void history_sort(History *list, Arena *scratch);

// The position of the first event that does not come before `event`, in a sorted history.
uint32_t history_find(const History *history, const PackedEvent *event);

// Takes out of `list` the events that repeat an earlier one or one in `held`, and counts them.
// `keyed` is any table of names that is not empty.
uint32_t history_drop_repeats(History *list, const History *held, const Names *keyed,
                              Arena *scratch);

// Both are sorted, and with `held` there is something to add. Where events tie, `held` comes first.
const History *history_join(Edit *edit, const History *held, const History *added);

// Drops the blocks of `history` that `kept` does not share. Either may be NULL.
void history_drop(Edit *edit, const History *history, const History *kept);
