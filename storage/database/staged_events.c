// An import of events. Rows are kept by user from the start, so each history is sorted and searched
// for repeats on its own, in the cache, and a user's events lie together in the file.
#include "storage/database/staged.h"

#include <string.h>

#include "storage/database/writes.h"

enum {
    BATCH_EVENTS = 2048,
    BATCHES_AT_ONCE = 32,
    MAX_TYPES_IN_A_FILE = 1000,
    WORTH_THINNING = 1024, // events in a list that is about to grow
};

static History *list_at(const Staging *staging, Id user) {
    return &g_array_index(staging->rows, History, user);
}

// Memory then follows the events that will be kept, however often the file repeats them.
static bool make_room(Staging *staging, History *list, Error *error) {
    if (list->count == list->capacity && list->count >= WORTH_THINNING) {
        staging->result.counts.repeated +=
            history_drop_repeats(list, NULL, &staging->names[NAMES_USERS], &staging->arena);
        history_reserve(list, list->count);
    }
    return history_bytes(list) < MAX_HISTORY_BYTES ||
           error_set(error, ERROR_TOO_LARGE, "one user's events take over %d bytes",
                     MAX_HISTORY_BYTES);
}

static bool empty_inbox(Staging *staging, Error *error) {
    Inbox *inbox = &staging->inbox;
    Names *names = staging->names;
    size_t count = inbox->count;
    inbox->count = inbox->text_bytes = 0;
    Id users[NAMES_TOGETHER], items[NAMES_TOGETHER];
    names_intern_together(&names[NAMES_USERS], &staging->edit, inbox->users, count, users);
    g_array_set_size(staging->rows, names[NAMES_USERS].count);
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(list_at(staging, users[i]));
    names_intern_together(&names[NAMES_NODES], &staging->edit, inbox->items, count, items);
    for (size_t i = 0; i < count; i++) {
        const History *list = list_at(staging, users[i]);
        if (list->count)
            __builtin_prefetch(list->events + list->count, true);
    }
    for (size_t i = 0; i < count; i++) {
        if (!make_room(staging, list_at(staging, users[i]), error))
            return false;
        inbox->events[i].item = items[i];
        history_append(list_at(staging, users[i]), &inbox->events[i]);
    }
    return true;
}

static const char *keep(Inbox *inbox, const char *text) {
    if (!text)
        return NULL;
    char *copy = inbox->text + inbox->text_bytes;
    inbox->text_bytes = (size_t)(stpcpy(copy, text) + 1 - inbox->text);
    return copy;
}

bool staging_add_event(Staging *staging, const EventInput *input, Error *error) {
    if (!event_check(input, staging->began, error))
        return false;
    Inbox *inbox = &staging->inbox;
    Event event = event_of(input);
    event.type =
        names_intern(&staging->names[NAMES_TYPES], &staging->edit, input->type ? input->type : "");
    if (event.type >= MAX_TYPES_IN_A_FILE)
        return error_set(error, ERROR_TOO_LARGE,
                         "the file has over %d event types; name the right column with type",
                         MAX_TYPES_IN_A_FILE);
    event.id = keep(inbox, event.id);
    event.request_id = keep(inbox, event.request_id);
    inbox->users[inbox->count] = keep(inbox, input->user);
    inbox->items[inbox->count] = keep(inbox, input->item);
    inbox->events[inbox->count++] = event;
    return inbox->count < NAMES_TOGETHER || empty_inbox(staging, error);
}

// Appends to `list` the events later than `after`, or with NULL all, and empties `from`.
static void move_events(History *list, History *from, const Time *after) {
    for (uint32_t i = 0; i < from->count; i++)
        if (!after || from->events[i].time > *after) {
            Event event = history_event(from, i);
            history_append(list, &event);
        }
    history_clear(from);
}

// A user who has no events left is forgotten, so that the name does not return to the file.
static void skip_erased(Staging *staging) {
    Names *users = &staging->names[NAMES_USERS];
    for (Id user = 0; user < users->count; user++) {
        Time erased_at = state_erased_at(staged_base(staging), names_text(users, user));
        if (erased_at == NO_TIME)
            continue;
        History *list = list_at(staging, user), later = {0};
        uint32_t count = list->count;
        move_events(&later, list, &erased_at);
        *list = later;
        staging->result.counts.erased += count - later.count;
        if (!later.count)
            names_forget(users, &staging->edit, user);
    }
}

// Gives one list to each person, whom the file may know under several merged ids.
static void follow_merges(Staging *staging) {
    const View *view = &staging->aside->view;
    Id *live_ids = staging->live_ids[NAMES_USERS];
    g_autofree History **lists = g_new0(History *, view_user_limit(view));
    for (Id user = 0; user < staging->rows->len; user++) {
        Id current = live_ids[user] = view_current_user(view, live_ids[user]);
        if (current != NO_ID && lists[current])
            move_events(lists[current], list_at(staging, user), NULL);
        else if (current != NO_ID)
            lists[current] = list_at(staging, user);
    }
}

// The batches that are packed and not stored yet. The last may be unfinished.
typedef struct {
    Staging *staging;
    uint64_t first;  // the sequence number of blobs[0]
    size_t n_events; // in all of them
    Blob blobs[BATCHES_AT_ONCE];
} Outbox;

static bool put_batches(Session *session, void *context, Error *error) {
    const Outbox *outbox = context;
    for (size_t i = 0; i < BATCHES_AT_ONCE && outbox->blobs[i].size; i++)
        if (!session_put_batch(session, outbox->first + i, &outbox->blobs[i], error))
            return false;
    return true;
}

static bool send(Outbox *outbox, Error *error) {
    for (size_t i = 0; i < BATCHES_AT_ONCE && outbox->blobs[i].size; i++)
        pack_checksum(&outbox->blobs[i]);
    bool stored = staged_store(outbox->staging, put_batches, outbox, error);
    for (size_t i = 0; i < BATCHES_AT_ONCE; i++)
        outbox->blobs[i].size = outbox->blobs[i].last_time = 0;
    outbox->first += BATCHES_AT_ONCE;
    outbox->n_events = 0;
    return stored;
}

// Also tells each event its batch.
static bool pack_list(Outbox *outbox, Id user, History *list, Error *error) {
    for (uint32_t start = 0, count; start < list->count; start += count) {
        size_t batch = outbox->n_events / BATCH_EVENTS;
        count = MIN(list->count - start, BATCH_EVENTS - outbox->n_events % BATCH_EVENTS);
        for (uint32_t i = start; i < start + count; i++)
            list->events[i].batch = outbox->first + batch;
        pack_events(&outbox->blobs[batch], user, list, start, count);
        outbox->n_events += count;
        if (outbox->n_events == (size_t)BATCHES_AT_ONCE * BATCH_EVENTS && !send(outbox, error))
            return false;
    }
    return true;
}

static bool prepare_user(Outbox *outbox, Id own_id, Error *error) {
    Staging *staging = outbox->staging;
    Id user = staging->live_ids[NAMES_USERS][own_id];
    History *list = list_at(staging, own_id);
    for (uint32_t i = 0; i < list->count; i++) {
        list->events[i].item = staging->live_ids[NAMES_NODES][list->events[i].item];
        list->events[i].type = staging->live_ids[NAMES_TYPES][list->events[i].type];
    }
    staging->result.counts.repeated += draft_drop_repeats(staging->aside, user, list);
    staging->result.counts.added += list->count;
    history_sort(list, &staging->arena);
    if (!check_history_size(&staging->aside->view, user, list, error) ||
        !pack_list(outbox, user, list, error))
        return false;
    draft_prepare_events(staging->aside, user, list);
    history_clear(list);
    return true;
}

bool staged_prepare_events(Staging *staging, Error *error) {
    if (!empty_inbox(staging, error))
        return false;
    skip_erased(staging);
    uint64_t n_events = 0;
    for (Id user = 0; user < staging->rows->len; user++)
        n_events += list_at(staging, user)->count;
    if (!staged_intern(staging, error) ||
        !staged_reserve(staging, n_events / BATCH_EVENTS + 1, error))
        return false;
    follow_merges(staging);

    Outbox outbox = {.staging = staging, .first = staging->first};
    bool prepared = true;
    for (Id user = 0; prepared && user < staging->rows->len; user++)
        prepared = prepare_user(&outbox, user, error);
    prepared = prepared && send(&outbox, error);
    for (size_t i = 0; i < BATCHES_AT_ONCE; i++)
        blob_clear(&outbox.blobs[i]);
    return prepared;
}
