// An import of events. Rows are kept by user from the start, so each history is sorted and searched
// for repeats on its own, in the cache, and a user's events lie together in the file.
//
// When the lists have taken their share of memory, they move to a new spool in the order of their
// users. The commit goes through the users in that order too, and so reads each spool once.
#include "storage/database/staged.h"

#include <string.h>

#include "storage/database/writes.h"

enum { BATCH_EVENTS = 2048, BATCHES_AT_ONCE = 32, MAX_TYPES_IN_A_FILE = 1000 };

// In a spool, it comes before a list's events and notes. The last has NO_ID, and nothing follows.
typedef struct {
    Id user;
    uint32_t count, note_bytes;
} Heading;

static Gathered *gathered_at(const Staging *staging, Id user) {
    return &g_array_index(staging->rows, Gathered, user);
}

// ---- Gathering

static bool spill(Staging *staging, Error *error) {
    FILE *spool = staged_spool(staging, error);
    if (!spool)
        return false;
    for (Id user = 0; user < staging->rows->len; user++) {
        History *list = &gathered_at(staging, user)->list;
        Heading heading = {user, list->count, list->note_bytes};
        if (list->count &&
            !(spool_write(spool, &heading, sizeof heading, error) &&
              spool_write(spool, list->events, list->count * sizeof *list->events, error) &&
              spool_write(spool, list->notes, list->note_bytes, error)))
            return false;
        history_clear(list);
    }
    staging->row_bytes = 0;
    return spool_write(spool, &(Heading){.user = NO_ID}, sizeof(Heading), error) &&
           spool_rewind(spool, error);
}

static void gather(Staging *staging, Gathered *gathered, const Event *event) {
    size_t before = history_bytes(&gathered->list);
    history_append(&gathered->list, event);
    staging->row_bytes += history_bytes(&gathered->list) - before;
    gathered->latest = MAX(gathered->latest, event->time);
}

static bool empty_inbox(Staging *staging, Error *error) {
    Inbox *inbox = &staging->inbox;
    Names *names = staging->names;
    size_t count = inbox->count;
    if (!staged_afford(staging, inbox->text_bytes + 2 * count * NAME_OVERHEAD, error))
        return false;
    inbox->count = inbox->text_bytes = 0;
    staging->n_rows += count;
    Id users[NAMES_TOGETHER], items[NAMES_TOGETHER];
    names_intern_together(&names[NAMES_USERS], &staging->edit, inbox->users, count, users);
    while (staging->rows->len < names[NAMES_USERS].count)
        g_array_append_vals(staging->rows, &(Gathered){.latest = NO_TIME}, 1);
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(gathered_at(staging, users[i]));
    names_intern_together(&names[NAMES_NODES], &staging->edit, inbox->items, count, items);
    for (size_t i = 0; i < count; i++) {
        const History *list = &gathered_at(staging, users[i])->list;
        if (list->count)
            __builtin_prefetch(list->events + list->count, true);
    }
    for (size_t i = 0; i < count; i++) {
        inbox->events[i].item = items[i];
        gather(staging, gathered_at(staging, users[i]), &inbox->events[i]);
    }
    return staging->row_bytes < staging->most_row_bytes || spill(staging, error);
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
    event.id = inbox_keep(inbox, event.id);
    event.request_id = inbox_keep(inbox, event.request_id);
    inbox->users[inbox->count] = inbox_keep(inbox, input->user);
    inbox->items[inbox->count] = inbox_keep(inbox, input->item);
    inbox->events[inbox->count++] = event;
    return inbox->count < NAMES_TOGETHER || empty_inbox(staging, error);
}

// ---- Reading back

// A user who has no events left is forgotten, so that the name does not return to the file.
static void find_erasures(Staging *staging) {
    Names *users = &staging->names[NAMES_USERS];
    for (Id user = 0; user < users->count; user++) {
        Gathered *gathered = gathered_at(staging, user);
        gathered->erased_at = state_erased_at(staged_base(staging), names_text(users, user));
        if (gathered->erased_at != NO_TIME && gathered->latest <= gathered->erased_at)
            names_forget(users, &staging->edit, user);
    }
}

// Appends a user's events to `list` in live ids, but for those from before an erasure.
static bool take_events(Staging *staging, Id user, const History *from, History *list,
                        Error *error) {
    Time erased_at = gathered_at(staging, user)->erased_at;
    WriteCounts *counts = &staging->result.counts;
    // Sorting it and finding its repeats take about as much again each.
    if (!staged_afford(staging, 3 * (history_bytes(list) + history_bytes(from)), error))
        return false;
    history_reserve(list, from->count);
    for (uint32_t i = 0; i < from->count; i++) {
        if (erased_at != NO_TIME && from->events[i].time <= erased_at) {
            counts->erased++;
            continue;
        }
        history_append_from(list, from, i);
        PackedEvent *event = &list->events[list->count - 1];
        event->item = staging->live_ids[NAMES_NODES][event->item];
        event->type = staging->live_ids[NAMES_TYPES][event->type];
    }
    if (history_bytes(list) < staging->most_row_bytes)
        return true;
    Id live_user = staging->live_ids[NAMES_USERS][user];
    counts->repeated += draft_drop_repeats(staging->aside, live_user, list);
    return check_history_size(&staging->aside->view, live_user, list, error);
}

// Takes the list that `heading` announces, and reads the next heading.
static bool take_spilt(Staging *staging, FILE *spool, Heading *heading, History *list,
                       Error *error) {
    arena_reset(&staging->arena);
    History spilt = {.events = arena_new(&staging->arena, PackedEvent, heading->count),
                     .notes = arena_new(&staging->arena, char, heading->note_bytes),
                     .count = heading->count,
                     .note_bytes = heading->note_bytes};
    return spool_read(spool, spilt.events, spilt.count * sizeof *spilt.events, error) &&
           spool_read(spool, spilt.notes, spilt.note_bytes, error) &&
           take_events(staging, heading->user, &spilt, list, error) &&
           spool_read(spool, heading, sizeof *heading, error);
}

// `headings` holds the next of each spool.
static bool take_user(Staging *staging, Id user, Heading *headings, History *list, Error *error) {
    for (guint i = 0; i < staging->spools->len; i++)
        if (headings[i].user == user &&
            !take_spilt(staging, staging->spools->pdata[i], &headings[i], list, error))
            return false;
    History *rest = &gathered_at(staging, user)->list;
    bool taken = take_events(staging, user, rest, list, error);
    history_clear(rest);
    return taken;
}

// ---- Storing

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

static bool prepare_user(Outbox *outbox, Id user, History *list, Error *error) {
    Staging *staging = outbox->staging;
    const View *view = &staging->aside->view;
    staging->result.counts.repeated += draft_drop_repeats(staging->aside, user, list);
    staging->result.counts.added += list->count;
    history_sort(list, &staging->arena);
    if (!check_history_size(view, user, list, error) ||
        !staged_afford(staging, history_bytes(state_history(view, user)) + history_bytes(list),
                       error) ||
        !pack_list(outbox, user, list, error))
        return false;
    draft_prepare_events(staging->aside, user, list);
    return true;
}

// The file may know one person under several merged ids. Their list waits for the last of these.
static bool prepare_users(Outbox *outbox, Error *error) {
    Staging *staging = outbox->staging;
    const View *view = &staging->aside->view;
    Id *live_ids = staging->live_ids[NAMES_USERS];
    g_autofree Id *last_ids = g_new(Id, view_user_limit(view));
    for (Id user = 0; user < staging->rows->len; user++) {
        live_ids[user] = view_current_user(view, live_ids[user]);
        if (live_ids[user] != NO_ID)
            last_ids[live_ids[user]] = user;
    }
    g_autofree Heading *headings = g_new(Heading, staging->spools->len);
    for (guint i = 0; i < staging->spools->len; i++)
        if (!spool_read(staging->spools->pdata[i], &headings[i], sizeof *headings, error))
            return false;

    g_autoptr(GHashTable) lists = lists_new();
    for (Id user = 0; user < staging->rows->len; user++) {
        Id person = live_ids[user];
        History *list = lists_get(lists, person);
        if (!take_user(staging, user, headings, list, error))
            return false;
        if (person == NO_ID || last_ids[person] != user)
            continue;
        if (!prepare_user(outbox, person, list, error))
            return false;
        g_hash_table_remove(lists, GUINT_TO_POINTER(person));
    }
    return true;
}

bool staged_prepare_events(Staging *staging, Error *error) {
    if (!empty_inbox(staging, error))
        return false;
    find_erasures(staging);
    if (!staged_intern(staging, error) ||
        !staged_reserve(staging, staging->n_rows / BATCH_EVENTS + 1, error))
        return false;
    Outbox outbox = {.staging = staging, .first = staging->first};
    bool prepared = prepare_users(&outbox, error) && send(&outbox, error);
    for (size_t i = 0; i < BATCHES_AT_ONCE; i++)
        blob_clear(&outbox.blobs[i]);
    return prepared;
}
