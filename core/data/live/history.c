#include "core/data/live/history.h"

#include <math.h>
#include <string.h>

#include "core/base/rng.h"

// A note is a double, then the id and the request id as C strings, each empty when there is none.

static const char *note_at(const History *history, uint32_t position) {
    const PackedEvent *event = history_at(history, position);
    return event->noted ? history_part(history, position)->notes + event->note : NULL;
}

static const char *id_at(const History *history, uint32_t position) {
    const char *note = note_at(history, position);
    return note ? note + sizeof(double) : "";
}

double history_value(const History *history, uint32_t position) {
    const char *note = note_at(history, position);
    if (!note)
        return history_at(history, position)->value;
    double value;
    memcpy(&value, note, sizeof value);
    return value;
}

Event history_event(const History *history, uint32_t position) {
    const PackedEvent *packed = history_at(history, position);
    const char *id = id_at(history, position);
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

void history_append_from(History *list, const History *from, uint32_t position) {
    PackedEvent packed = *history_at(from, position);
    if (packed.noted) {
        Event event = history_event(from, position);
        packed.note = append_note(list, &event);
    }
    history_reserve(list, 1);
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
        if (is_before(history_at(history, middle), event))
            start = middle + 1;
        else
            end = middle;
    }
    return start;
}

// ---- Sieves, which follow the header of a full part. A key sets six bits of one word.

enum { SIEVE_WORDS = 1024, BITS_OF_A_KEY = 6 };

typedef struct {
    uint64_t bits;
    uint32_t word;
} SieveKey;

static SieveKey sieve_key(uint64_t value) {
    uint64_t hash = mix64(value + 1), bits = 0;
    for (int i = 0; i < BITS_OF_A_KEY; i++, hash /= 64)
        bits |= UINT64_C(1) << hash % 64;
    return (SieveKey){bits, hash % SIEVE_WORDS};
}

// Equal for an event and its repeats. It needs no secret: a collision only has a part searched.
static SieveKey repeat_key(const History *history, uint32_t position) {
    const PackedEvent *event = history_at(history, position);
    const char *id = id_at(history, position);
    return sieve_key(mix64(*id ? g_str_hash(id) : (uint64_t)event->time) ^ event->item);
}

static void fill_sieve(History *part) {
    uint64_t *sieve = memset(part + 1, 0, SIEVE_WORDS * sizeof *sieve);
    for (uint32_t i = 0; i < part->count; i++) {
        SieveKey item = sieve_key(part->events[i].item), repeat = repeat_key(part, i);
        sieve[item.word] |= item.bits;
        sieve[repeat.word] |= repeat.bits;
    }
}

static bool may_hold(const History *part, SieveKey key) {
    const uint64_t *sieve = (const uint64_t *)(part + 1);
    return part->count < PART_EVENTS || (sieve[key.word] & key.bits) == key.bits;
}

bool part_may_name(const History *part, Id node) {
    return may_hold(part, sieve_key(node));
}

// ---- Histories in a View

// One block with the events of a list that is not empty.
static const History *make_part(Edit *edit, const History *list) {
    size_t sieve_words = list->count == PART_EVENTS ? SIEVE_WORDS : 0;
    History *part =
        edit_alloc(edit, sizeof *part + sieve_words * sizeof(uint64_t) + history_bytes(list));
    PackedEvent *events = (PackedEvent *)((uint64_t *)(part + 1) + sieve_words);
    *part = (History){.events = events,
                      .notes = mempcpy(events, list->events, list->count * sizeof *events),
                      .count = list->count,
                      .note_bytes = list->note_bytes};
    if (list->note_bytes)
        memcpy(part->notes, list->notes, list->note_bytes);
    if (sieve_words)
        fill_sieve(part);
    return part;
}

typedef struct {
    const History *held, *added;
    uint32_t next_held, next_added;
} Joining;

static const History *join_next_part(Edit *edit, Joining *at) {
    uint32_t n_held = history_count(at->held), n_added = at->added->count;
    uint32_t count = MIN(n_held - at->next_held + n_added - at->next_added, PART_EVENTS);
    g_auto(History) list = {0};
    history_reserve(&list, count);
    while (list.count < count)
        if (at->next_held == n_held ||
            (at->next_added < n_added &&
             is_before(&at->added->events[at->next_added], history_at(at->held, at->next_held))))
            history_append_from(&list, at->added, at->next_added++);
        else
            history_append_from(&list, at->held, at->next_held++);
    return make_part(edit, &list);
}

static uint32_t count_parts(uint32_t n_events) {
    return (n_events + PART_EVENTS - 1) / PART_EVENTS;
}

const History *history_join(Edit *edit, const History *held, const History *added) {
    uint32_t count = history_count(held) + added->count, n_parts = count_parts(count);
    Joining at = {.held = held, .added = added};
    if (n_parts <= 1)
        return !count ? NULL : held ? join_next_part(edit, &at) : make_part(edit, added);

    History *joined = edit_alloc(edit, sizeof *joined + n_parts * sizeof(History *));
    *joined = (History){.parts = (const History **)(joined + 1),
                        .count = count,
                        .note_bytes = (held ? held->note_bytes : 0) + added->note_bytes};
    uint32_t shared = held && !held->events ? history_find(held, added->events) / PART_EVENTS : 0;
    at.next_held = shared * PART_EVENTS;
    for (uint32_t i = 0; i < n_parts; i++)
        joined->parts[i] = i < shared ? held->parts[i] : join_next_part(edit, &at);
    return joined;
}

void history_drop(Edit *edit, const History *history, const History *kept) {
    uint32_t n_parts = history && !history->events ? count_parts(history->count) : 0;
    uint32_t n_kept = kept && !kept->events ? count_parts(kept->count) : 0;
    for (uint32_t i = 0; i < n_parts; i++)
        if (i >= n_kept || kept->parts[i] != history->parts[i])
            edit_drop(edit, history->parts[i]);
    edit_drop(edit, history);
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
static uint32_t *find_repeat(const RepeatSet *set, const History *from, uint32_t position) {
    const PackedEvent *event = &from->events[position];
    const char *id = id_at(from, position);
    uint64_t moment = *id ? names_hash(set->keyed, id, strlen(id)) : (uint64_t)event->time;
    uint64_t hash = mix64(mix64(set->seed ^ moment) ^ ((uint64_t)event->item << 16 | event->type));
    for (;; hash++) {
        uint32_t *slot = &set->slots[hash & set->mask];
        if (!*slot)
            return slot;
        const PackedEvent *other = &set->list->events[*slot - 1];
        if (other->item == event->item && other->type == event->type &&
            (*id || other->time == event->time) && strcmp(id_at(set->list, *slot - 1), id) == 0)
            return slot;
    }
}

static void mark_repeats_of_held(const RepeatSet *set, const History *held, bool *repeats,
                                 Arena *scratch) {
    uint32_t n_keys = held && !held->events ? set->list->count : 0;
    SieveKey *keys = arena_new(scratch, SieveKey, n_keys);
    for (uint32_t i = 0; i < n_keys; i++)
        keys[i] = repeat_key(set->list, i);
    for (uint32_t start = 0; start < history_count(held); start += PART_EVENTS) {
        const History *part = history_part(held, start);
        bool suspect = !n_keys;
        for (uint32_t i = 0; i < n_keys && !suspect; i++)
            suspect = may_hold(part, keys[i]);
        for (uint32_t i = 0; suspect && i < part->count; i++) {
            uint32_t found = *find_repeat(set, part, i);
            if (found)
                repeats[found - 1] = true;
        }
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
        uint32_t *slot = find_repeat(&set, list, i);
        repeats[i] = *slot;
        if (!*slot)
            *slot = i + 1;
    }
    mark_repeats_of_held(&set, held, repeats, scratch);

    uint32_t before = list->count;
    if (memchr(repeats, true, list->count)) {
        History kept = {0}; // built anew, so that the notes of the repeats go too
        for (uint32_t i = 0; i < list->count; i++)
            if (!repeats[i])
                history_append_from(&kept, list, i);
        history_clear(list);
        *list = kept;
    }
    arena_rewind(scratch, mark);
    return before - list->count;
}
