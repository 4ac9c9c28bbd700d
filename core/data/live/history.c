#include "core/data/live/history.h"

#include <math.h>
#include <string.h>

#include "core/base/rng.h"

// A note is a double, then the id and the request id as C strings, each empty when there is none.

static const char *id_of(const History *history, const PackedEvent *event) {
    return event->noted ? history->notes + event->note + sizeof(double) : "";
}

double history_value(const History *history, uint32_t position) {
    const PackedEvent *event = &history->events[position];
    if (!event->noted)
        return event->value;
    double value;
    memcpy(&value, history->notes + event->note, sizeof value);
    return value;
}

Event history_event(const History *history, uint32_t position) {
    const PackedEvent *packed = &history->events[position];
    const char *id = id_of(history, packed);
    const char *request_id = packed->noted ? id + strlen(id) + 1 : "";
    return (Event){.time = packed->time,
                   .value = history_value(history, position),
                   .item = packed->item,
                   .type = packed->type,
                   .batch = packed->batch,
                   .verdict = packed->verdict,
                   .id = *id ? id : NULL,
                   .request_id = *request_id ? request_id : NULL};
}

void history_reserve(History *list, uint32_t more) {
    if (list->capacity - list->count >= more)
        return;
    list->capacity = MAX(list->count + more, list->capacity + list->capacity / 2 + 2);
    list->events = g_renew(PackedEvent, list->events, list->capacity);
}

static uint32_t append_note(History *list, const Event *event) {
    const char *id = event->id ? event->id : "";
    const char *request_id = event->request_id ? event->request_id : "";
    uint32_t note = list->note_bytes;
    list->note_bytes += (uint32_t)(sizeof event->value + strlen(id) + strlen(request_id) + 2);
    if (list->note_bytes > list->note_capacity) {
        list->note_capacity = list->note_bytes + note / 2;
        list->notes = g_realloc(list->notes, list->note_capacity);
    }
    char *end = mempcpy(list->notes + note, &event->value, sizeof event->value);
    stpcpy(stpcpy(end, id) + 1, request_id);
    return note;
}

void history_append(History *list, const Event *event) {
    history_reserve(list, 1);
    PackedEvent packed = {.time = event->time,
                          .item = event->item,
                          .batch = event->batch,
                          .value = (float)event->value,
                          .type = (uint16_t)event->type,
                          .verdict = (uint8_t)event->verdict};
    packed.noted =
        event->id || event->request_id || (packed.value != event->value && !isnan(event->value));
    if (packed.noted)
        packed.note = append_note(list, event);
    list->events[list->count++] = packed;
}

void history_clear(History *list) {
    g_free(list->events);
    g_free(list->notes);
    *list = (History){0};
}

// ---- Order

static bool is_before(const PackedEvent *a, const PackedEvent *b) {
    return a->time < b->time || (a->time == b->time && a->batch < b->batch);
}

// `b` may be the end of `out`. `a` wins ties.
static void merge(PackedEvent *out, const PackedEvent *a, size_t n_a, const PackedEvent *b,
                  size_t n_b) {
    const PackedEvent *a_end = a + n_a, *b_end = b + n_b;
    while (a < a_end && b < b_end) {
        bool take_b = is_before(b, a);
        *out++ = *(take_b ? b : a);
        b += take_b;
        a += !take_b;
    }
    out = mempcpy(out, a, (size_t)(a_end - a) * sizeof *a);
    memmove(out, b, (size_t)(b_end - b) * sizeof *b);
}

// A merge sort, which takes one pass over events that came in order, as most do.
static void sort(PackedEvent *events, size_t count, PackedEvent *spare) {
    if (count < 2)
        return;
    size_t half = count / 2;
    sort(events, half, spare);
    sort(events + half, count - half, spare);
    if (is_before(&events[half], &events[half - 1]))
        merge(events, memcpy(spare, events, half * sizeof *events), half, events + half,
              count - half);
}

void history_sort(History *list, Arena *scratch) {
    ArenaMark mark = arena_mark(scratch);
    sort(list->events, list->count, arena_new(scratch, PackedEvent, list->count / 2));
    arena_rewind(scratch, mark);
}

uint32_t history_find(const History *history, const PackedEvent *event) {
    uint32_t start = 0, end = history->count;
    while (start < end) {
        uint32_t middle = (start + end) / 2;
        if (is_before(&history->events[middle], event))
            start = middle + 1;
        else
            end = middle;
    }
    return start;
}

const History *history_join(Edit *edit, const History *held, const History *added) {
    uint32_t n_held = history_count(held), count = n_held + added->count;
    if (!count)
        return NULL;
    History *joined = edit_alloc(edit, sizeof *joined + history_bytes(held) + history_bytes(added));
    PackedEvent *events = (PackedEvent *)(joined + 1);
    uint32_t held_notes = held ? held->note_bytes : 0;
    *joined = (History){.events = events,
                        .notes = (char *)(events + count),
                        .count = count,
                        .note_bytes = held_notes + added->note_bytes};
    if (held_notes)
        memcpy(joined->notes, held->notes, held_notes);
    if (added->note_bytes)
        memcpy(joined->notes + held_notes, added->notes, added->note_bytes);
    for (uint32_t i = 0; i < added->count; i++) {
        events[n_held + i] = added->events[i];
        if (added->events[i].noted)
            events[n_held + i].note += held_notes;
    }
    if (held)
        merge(events, held->events, n_held, events + n_held, added->count);
    return joined;
}

// ---- Repeats

// The events of a list, hashed by what makes a repeat.
typedef struct {
    const History *list;
    const Names *keyed;
    uint64_t seed;
    uint32_t *slots; // a position in the list plus one, or 0
    size_t mask;
} RepeatSet;

// The slot of the event that this one repeats, or else a free one.
static uint32_t *find_repeat(const RepeatSet *set, const History *from, const PackedEvent *event) {
    const char *id = id_of(from, event);
    uint64_t moment = *id ? names_hash(set->keyed, id, strlen(id)) : (uint64_t)event->time;
    uint64_t hash = mix64(mix64(set->seed ^ moment) ^ ((uint64_t)event->item << 16 | event->type));
    for (;; hash++) {
        uint32_t *slot = &set->slots[hash & set->mask];
        if (!*slot)
            return slot;
        const PackedEvent *other = &set->list->events[*slot - 1];
        if (other->item == event->item && other->type == event->type &&
            (*id || other->time == event->time) && strcmp(id_of(set->list, other), id) == 0)
            return slot;
    }
}

uint32_t history_drop_repeats(History *list, const History *held, const Names *keyed,
                              Arena *scratch) {
    ArenaMark mark = arena_mark(scratch);
    size_t n_slots = (size_t)4 << g_bit_storage(list->count);
    RepeatSet set = {list, keyed, names_hash(keyed, "", 0), arena_new0(scratch, uint32_t, n_slots),
                     n_slots - 1};
    bool *repeats = arena_new(scratch, bool, list->count);
    for (uint32_t i = 0; i < list->count; i++) {
        uint32_t *slot = find_repeat(&set, list, &list->events[i]);
        repeats[i] = *slot;
        if (!*slot)
            *slot = i + 1;
    }
    for (uint32_t i = 0; i < history_count(held); i++) {
        uint32_t found = *find_repeat(&set, held, &held->events[i]);
        if (found)
            repeats[found - 1] = true;
    }

    uint32_t before = list->count;
    if (memchr(repeats, true, list->count)) {
        History kept = {0}; // built anew, so that the notes of the repeats go too
        for (uint32_t i = 0; i < list->count; i++)
            if (!repeats[i]) {
                Event event = history_event(list, i);
                history_append(&kept, &event);
            }
        history_clear(list);
        *list = kept;
    }
    arena_rewind(scratch, mark);
    return before - list->count;
}
