#include "core/data/live/census.h"

#include <string.h>

static const float SCALES[RATING_SCALES] = {1, 5, 10, 20, 100};

// Ratings that are all 1 are plain likes, but the first few may just be unhappy ones out of 5.
enum { USUAL_SCALE = 5, FEWEST_RATINGS_OUT_OF_ONE = 20 };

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
    census->is_touched = g_renew(bool, census->is_touched, capacity);
    census->touched = g_renew(Id, census->touched, capacity);
    memset(census->audiences + old, 0, (capacity - old) * sizeof(Audience));
    memset(census->is_touched + old, 0, (capacity - old) * sizeof(bool));
}

static Audience *touch(Census *census, Id node) {
    if (!census->is_touched[node]) {
        census->is_touched[node] = true;
        census->touched[census->n_touched++] = node;
    }
    return &census->audiences[node];
}

static void count_likers(Census *census, const View *view, const History *history,
                         Direction direction, Arena *scratch) {
    ArenaMark mark = arena_mark(scratch);
    Likes likes = state_likes(view, history, false, scratch);
    for (size_t i = 0; i < likes.count; i++)
        touch(census, likes.items[i])->likers += (uint32_t)direction;
    arena_rewind(scratch, mark);
}

void census_count(Census *census, const View *view, const History *history, Direction direction,
                  Arena *scratch) {
    if (!history)
        return;
    make_room(census, view);
    uint64_t one = (uint64_t)direction;
    census->users += one;
    census->events += one * history->count;
    for (uint32_t i = 0; i < history->count; i++) {
        touch(census, history->events[i].item)->events += (uint32_t)direction;
        const EventType *type = state_type(view, history->events[i].type);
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
    count_likers(census, view, history, direction, scratch);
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

static void recount_likers(Census *census, const View *view, Arena *scratch) {
    make_room(census, view);
    for (Id node = 0; node < view_node_limit(view); node++)
        touch(census, node)->likers = -table_get(view->audiences, node)->likers;
    for (Id user = 0; user < view_user_limit(view); user++)
        count_likers(census, view, state_history(view, user), COUNT_IN, scratch);
}

void census_apply(Census *census, View *view, Edit *edit, bool misjudged, GArray *nodes,
                  Arena *scratch) {
    view->counts.users += census->users;
    view->counts.events += census->events;
    view->counts.impressions += census->impressions;
    for (size_t i = 0; i < RATING_SCALES; i++)
        view->ratings[i] += census->ratings[i];
    float old_scale = view->rating_scale;
    view->rating_scale = likeliest_scale(view->ratings);
    if (misjudged || view->rating_scale != old_scale)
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
        census->is_touched[census->touched[i]] = false;
    }
    *census = (Census){.audiences = census->audiences,
                       .is_touched = census->is_touched,
                       .touched = census->touched,
                       .capacity = census->capacity};
}

void census_clear(Census *census) {
    g_free(census->audiences);
    g_free(census->is_touched);
    g_free(census->touched);
    *census = (Census){0};
}
