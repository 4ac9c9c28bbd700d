#include "core/data/live/census.h"

#include <string.h>

#include "core/data/live/sorting.h"

static const float SCALES[RATING_SCALES] = {1, 5, 10, 20, 100};

// Ratings that are all 1 are plain likes, but the first few may just be unhappy ones out of 5.
enum { USUAL_SCALE = 5, FEWEST_RATINGS_OUT_OF_ONE = 20 };

// Searching a history for one item costs about as much as counting the likes in this many events.
enum { EVENTS_WORTH_A_SEARCH = 32 };

enum { MARK_NONE, MARK_TOUCHED, MARK_IN_DOUBT /* and its likers must be counted afresh */ };

// The smallest scale that holds nine ratings in ten, so that a few strays cannot turn every other
// rating into a dislike.
static float likeliest_scale(const uint64_t *ratings) {
    uint64_t total = 0, held = ratings[0];
    for (size_t i = 0; i < RATING_SCALES; i++)
        total += ratings[i];
    size_t scale = 0;
    while (10 * held < 9 * total)
        held += ratings[++scale];
    return scale == 0 && total < FEWEST_RATINGS_OUT_OF_ONE ? USUAL_SCALE : SCALES[scale];
}

static void make_room(Census *census, const View *view) {
    Id old = census->capacity, needed = view_node_limit(view);
    if (needed <= old)
        return;
    Id capacity = census->capacity = needed + old / 2;
    census->audiences = g_renew(Audience, census->audiences, capacity);
    census->marks = g_renew(uint8_t, census->marks, capacity);
    census->touched = g_renew(Id, census->touched, capacity);
    memset(census->audiences + old, 0, (capacity - old) * sizeof(Audience));
    memset(census->marks + old, MARK_NONE, capacity - old);
}

static Audience *touch(Census *census, Id node) {
    if (census->marks[node] == MARK_NONE) {
        census->marks[node] = MARK_TOUCHED;
        census->touched[census->n_touched++] = node;
    }
    return &census->audiences[node];
}

static void count_likers(Census *census, const View *view, const History *history,
                         Direction direction, Arena *scratch) {
    ArenaMark mark = arena_mark(scratch);
    Likes likes = state_likes(view, history, UINT32_MAX, scratch);
    for (size_t i = 0; i < likes.count; i++)
        touch(census, likes.items[i])->likers += (uint32_t)direction;
    arena_rewind(scratch, mark);
}

static void count_events(Census *census, const View *view, const History *history,
                         Direction direction) {
    uint64_t one = (uint64_t)direction;
    census->events += one * history->count;
    for (uint32_t i = 0; i < history->count; i++) {
        const PackedEvent *event = history_at(history, i);
        touch(census, event->item)->events += (uint32_t)direction;
        const EventType *type = state_type(view, event->type);
        if (type->meaning == MEANS_SHOWN)
            census->impressions += one;
        bool shares_scale = type->meaning == MEANS_RATING && type->scale == 0;
        double rating = shares_scale ? history_value(history, i) : 0;
        if (rating > 0) {
            size_t scale = 0;
            for (size_t smaller = 0; smaller < RATING_SCALES - 1; smaller++)
                scale += rating > SCALES[smaller];
            census->ratings[scale] += one;
        }
    }
}

void census_count(Census *census, const View *view, const History *history, Direction direction,
                  Arena *scratch) {
    if (!history)
        return;
    make_room(census, view);
    census->users += (uint64_t)direction;
    count_events(census, view, history, direction);
    count_likers(census, view, history, direction, scratch);
}

void census_count_added(Census *census, const View *view, const History *held, const History *added,
                        const History *joined, Arena *scratch) {
    make_room(census, view);
    census->users += !held;
    count_events(census, view, added, COUNT_IN);
    if (added->count > MIN(history_count(held) / EVENTS_WORTH_A_SEARCH, PART_EVENTS)) {
        count_likers(census, view, held, COUNT_OUT, scratch);
        count_likers(census, view, joined, COUNT_IN, scratch);
        return;
    }
    Id items[PART_EVENTS];
    size_t n_items = 0;
    for (const PackedEvent *event = added->events; event < added->events + added->count; event++)
        if (state_type(view, event->type)->meaning != MEANS_SHOWN)
            items[n_items++] = view_current_node(view, event->item);
    n_items = sort_unique(items, n_items, sizeof *items, id_compare);
    for (const Id *item = items; item < items + n_items; item++)
        touch(census, *item)->likers +=
            (uint32_t)(state_is_liked(view, joined, *item) - state_is_liked(view, held, *item));
}

void census_move_alias(Census *census, const View *view, Id alias, Id owner) {
    make_room(census, view);
    Id old_owner = view_current_node(view, alias), nodes[] = {alias, old_owner, owner};
    bool has_events = table_get(view->audiences, alias)->events || census->audiences[alias].events;
    if (owner == old_owner || !has_events)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(nodes); i++) {
        touch(census, nodes[i]);
        census->marks[nodes[i]] = MARK_IN_DOUBT;
    }
    census->has_doubts = true;
}

static void add_audience(Audience *sum, Audience change) {
    sum->events += change.events;
    sum->likers += change.likers;
}

void census_absorb(Census *census, Census *other, const View *view) {
    make_room(census, view);
    for (Id i = 0; i < other->n_touched; i++)
        add_audience(touch(census, other->touched[i]), other->audiences[other->touched[i]]);
    census->users += other->users;
    census->events += other->events;
    census->impressions += other->impressions;
    for (size_t i = 0; i < RATING_SCALES; i++)
        census->ratings[i] += other->ratings[i];
    census_reset(other);
}

void census_doubt_all(Census *census, const View *view) {
    make_room(census, view);
    for (Id node = 0; node < view_node_limit(view); node++) {
        touch(census, node);
        census->marks[node] = MARK_IN_DOUBT;
    }
    census->has_doubts = true;
}

// Takes one pass over all events.
static void recount_likers(Census *census, const View *view, Arena *scratch) {
    make_room(census, view);
    for (Id node = 0; node < view_node_limit(view); node++)
        if (census->marks[node] == MARK_IN_DOUBT)
            census->audiences[node].likers = -table_get(view->audiences, node)->likers;
    g_auto(History) list = {0};
    for (Id user = 0; user < view_user_limit(view); user++) {
        const History *history = state_history(view, user);
        list.count = list.note_bytes = 0;
        for (uint32_t i = 0; i < history_count(history); i++)
            if (census->marks[view_current_node(view, history_at(history, i)->item)] ==
                MARK_IN_DOUBT)
                history_append_from(&list, history, i);
        if (list.count)
            count_likers(census, view, &list, COUNT_IN, scratch);
    }
}

void census_apply(Census *census, View *view, Edit *edit, GArray *nodes, Arena *scratch) {
    view->counts.users += census->users;
    view->counts.events += census->events;
    view->counts.impressions += census->impressions;
    for (size_t i = 0; i < RATING_SCALES; i++)
        view->ratings[i] += census->ratings[i];
    float old_scale = view->rating_scale;
    view->rating_scale = likeliest_scale(view->ratings);
    if (view->rating_scale != old_scale)
        census_doubt_all(census, view);
    if (census->has_doubts)
        recount_likers(census, view, scratch);

    for (Id i = 0; i < census->n_touched; i++) {
        Id node = census->touched[i];
        Audience change = census->audiences[node];
        if (change.events || change.likers)
            add_audience(table_put(view->audiences, edit, node), change);
        if (change.events)
            g_array_append_val(nodes, node);
    }
    census_reset(census);
}

void census_reset(Census *census) {
    for (Id i = 0; i < census->n_touched; i++) {
        census->audiences[census->touched[i]] = (Audience){0};
        census->marks[census->touched[i]] = MARK_NONE;
    }
    *census = (Census){.audiences = census->audiences,
                       .marks = census->marks,
                       .touched = census->touched,
                       .capacity = census->capacity};
}

void census_clear(Census *census) {
    g_free(census->audiences);
    g_free(census->marks);
    g_free(census->touched);
    *census = (Census){0};
}
