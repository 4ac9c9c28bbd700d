// Changes to users and their histories.
#include "core/data/live/draft.h"

#include <stdlib.h>

static UserCell *own_user(Draft *draft, Id user) {
    return table_put(draft->view.users, &draft->edit, user);
}

static void count_swap(Draft *draft, const History *old, const History *history) {
    census_count(&draft->census, &draft->view, old, COUNT_OUT, &draft->scratch);
    census_count(&draft->census, &draft->view, history, COUNT_IN, &draft->scratch);
    draft->data_changed = true;
}

static void install(Draft *draft, Id user, const History *history) {
    history_drop(&draft->edit, state_history(&draft->view, user), history);
    own_user(draft, user)->history = history;
}

static void set_history(Draft *draft, Id user, const History *history) {
    count_swap(draft, state_history(&draft->view, user), history);
    install(draft, user, history);
}

static const History *join(Draft *draft, const History *held, const History *added) {
    const History *joined = history_join(&draft->edit, held, added);
    census_count_added(&draft->census, &draft->view, held, added, joined, &draft->scratch);
    draft->data_changed = true;
    return joined;
}

void draft_add_events(Draft *draft, Id user, const History *added) {
    if (added->count)
        install(draft, user, join(draft, state_history(&draft->view, user), added));
}

uint32_t draft_drop_repeats(Draft *draft, Id user, History *list) {
    if (!list->count)
        return 0;
    return history_drop_repeats(list, state_history(&draft->view, user),
                                &draft->view.names[NAMES_NODES], &draft->scratch);
}

// ---- Selections

static const Selection EVERYTHING = {
    .last_batch = UINT64_MAX, .type = NO_ID, .after = NO_TIME, .before = NO_TIME};

static bool is_selected(const Selection *selection, const PackedEvent *event) {
    bool timed = selection->after != NO_TIME || selection->before != NO_TIME;
    return event->batch >= selection->first_batch && event->batch <= selection->last_batch &&
           (selection->type == NO_ID || event->type == selection->type) &&
           (!timed || (event->time != NO_TIME && event->time >= selection->after &&
                       (selection->before == NO_TIME || event->time < selection->before))) &&
           (!selection->n_items ||
            bsearch(&event->item, selection->items, selection->n_items, sizeof(Id), id_compare));
}

// A list of the events that are selected, or of those that are not.
static History extract(const History *history, const Selection *selection, bool selected) {
    History list = {0};
    for (uint32_t i = 0; i < history_count(history); i++)
        if (is_selected(selection, history_at(history, i)) == selected)
            history_append_from(&list, history, i);
    return list;
}

static uint32_t count_selected(const History *history, const Selection *selection) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < history_count(history); i++)
        count += is_selected(selection, history_at(history, i));
    return count;
}

static void note_batches(Draft *draft, const History *history, const Selection *selection) {
    GArray *batches = draft->changed_batches;
    for (uint32_t i = 0; i < history_count(history); i++) {
        uint64_t batch = history_at(history, i)->batch;
        bool noted = batches->len && g_array_index(batches, uint64_t, batches->len - 1) == batch;
        if (!noted && is_selected(selection, history_at(history, i)))
            g_array_append_val(batches, batch);
    }
}

static int batch_compare(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

GArray *draft_changed_batches(Draft *draft) {
    GArray *list = draft->changed_batches;
    return g_array_set_size(list,
                            sort_unique(list->data, list->len, sizeof(uint64_t), batch_compare));
}

uint64_t draft_delete_events(Draft *draft, const Selection *selection, bool dry_run) {
    uint64_t total = 0;
    for (Id user = 0; user < view_user_limit(&draft->view); user++) {
        const History *history = state_history(&draft->view, user);
        uint32_t count = count_selected(history, selection);
        total += count;
        if (!count || dry_run)
            continue;
        note_batches(draft, history, selection);
        g_auto(History) kept = extract(history, selection, false);
        set_history(draft, user, history_join(&draft->edit, NULL, &kept));
    }
    return total;
}

// ---- Identities

void draft_empty_history(Draft *draft, Id user) {
    const History *history = state_history(&draft->view, user);
    note_batches(draft, history, &EVERYTHING);
    if (history)
        set_history(draft, user, NULL);
}

Id draft_next_identity(const Draft *draft, Id user) {
    Id next = table_get(draft->view.users, user)->next;
    return next ? next - 1 : user;
}

uint32_t draft_merge_user(Draft *draft, Id user, Id into) {
    g_auto(History) moved = extract(state_history(&draft->view, user), &EVERYTHING, true);
    draft_empty_history(draft, user);
    draft_drop_repeats(draft, into, &moved);
    draft_add_events(draft, into, &moved);

    Id identity = user;
    do {
        own_user(draft, identity)->merged_into = into + 1;
        identity = draft_next_identity(draft, identity);
    } while (identity != user);
    // Swapping their successors makes one ring of two.
    Id after_user = draft_next_identity(draft, user), after_into = draft_next_identity(draft, into);
    own_user(draft, user)->next = after_into + 1;
    own_user(draft, into)->next = after_user + 1;
    return moved.count;
}

void draft_erase_user(Draft *draft, Id user) {
    draft_empty_history(draft, user);
    Id identity = user;
    do {
        Id next = draft_next_identity(draft, identity);
        names_forget(&draft->view.names[NAMES_USERS], &draft->edit, identity);
        *own_user(draft, identity) = (UserCell){0};
        identity = next;
    } while (identity != user);
}

void draft_remember_erasure(Draft *draft, const char *digest, Time time) {
    View *view = &draft->view;
    Time *latest =
        table_put(view->erased_at, &draft->edit, names_intern(&view->erased, &draft->edit, digest));
    *latest = MAX(*latest, time);
    view->counts.erasures++;
}

// ---- Building aside

void draft_prepare_events(Draft *aside, Id user, const History *added) {
    if (!added->count)
        return;
    Prepared prepared = {.user = user, .base = state_history(&aside->view, user)};
    prepared.joined = join(aside, prepared.base, added);
    g_array_append_val(aside->prepared, prepared);
}

// The user had more events meanwhile, so the prepared ones are joined again.
static uint32_t prepare_again(Draft *draft, const Prepared *prepared, const Selection *own) {
    g_auto(History) added = extract(prepared->joined, own, true);
    uint32_t repeats = draft_drop_repeats(draft, prepared->user, &added);
    if (repeats)
        note_batches(draft, prepared->joined, own);
    count_swap(draft, prepared->joined, prepared->base);
    history_drop(&draft->edit, prepared->joined, prepared->base);
    draft_add_events(draft, prepared->user, &added);
    return repeats;
}

uint64_t draft_adopt_histories(Draft *draft, const GArray *prepared, const Selection *own) {
    uint64_t repeats = 0;
    for (guint i = 0; i < prepared->len; i++) {
        const Prepared *one = &g_array_index(prepared, Prepared, i);
        if (state_history(&draft->view, one->user) == one->base)
            install(draft, one->user, one->joined);
        else
            repeats += prepare_again(draft, one, own);
    }
    return repeats;
}
