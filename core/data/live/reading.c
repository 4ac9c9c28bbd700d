// What a user's events mean: the parts of view.h that interpret a history.
#include "core/data/live/state.h"

#include "core/base/rng.h"

static inline Meaning meaning_at(const View *view, const History *history, uint32_t position) {
    const PackedEvent *event = history_at(history, position);
    const EventType *type = state_type(view, event->type);
    double rating = type->meaning == MEANS_RATING ? history_value(history, position) : 0;
    return event_meaning(type, rating, event->verdict, view->rating_scale);
}

EventType view_event_type(const View *view, const char *name) {
    EventType type = view->event_types->rows[event_types_rule(view->event_types, name)];
    if (type.meaning == MEANS_RATING && type.scale == 0)
        type.scale = view->rating_scale;
    return type;
}

// What a walk back through a history has learnt of one item.
typedef struct {
    Time time; // of the interest that counts
    Id item;
    float weight;
    bool wanted;
    bool closed; // earlier events no longer matter
} Opinion;

typedef struct {
    Opinion *opinions; // in the order of meeting
    uint32_t count;
    uint32_t *slots; // a place in `opinions` plus one, or 0
    size_t mask;
} Opinions;

static Opinions opinions_new(uint32_t capacity, Arena *arena) {
    size_t n_slots = (size_t)2 << g_bit_storage(capacity);
    return (Opinions){.opinions = arena_new(arena, Opinion, capacity),
                      .slots = arena_new0(arena, uint32_t, n_slots),
                      .mask = n_slots - 1};
}

// A new one is neither wanted nor closed.
static Opinion *opinion_of(Opinions *set, Id item) {
    for (uint64_t hash = mix64(item);; hash++) {
        uint32_t *slot = &set->slots[hash & set->mask];
        if (!*slot) {
            set->opinions[set->count] = (Opinion){.item = item};
            *slot = ++set->count;
        }
        if (set->opinions[*slot - 1].item == item)
            return &set->opinions[*slot - 1];
    }
}

static inline bool tells_nothing(const View *view, const PackedEvent *event, Meaning meaning) {
    return meaning == MEANS_SHOWN ||
           (meaning == MEANS_INTEREST && state_type(view, event->type)->weight == 0);
}

// The latest event decides whether an item is liked, and at the same time a refusal wins. The
// weight is the highest since the last refusal.
static inline void hear(Opinion *opinion, const View *view, const PackedEvent *event,
                        Meaning meaning) {
    if (opinion->closed)
        return;
    if (meaning == MEANS_UNWANTED) {
        opinion->wanted = opinion->wanted && opinion->time != event->time;
        opinion->closed = true;
    } else {
        opinion->time = opinion->wanted ? opinion->time : event->time;
        opinion->weight = MAX(opinion->weight, state_type(view, event->type)->weight);
        opinion->wanted = true;
    }
}

Likes state_likes(const View *view, const History *history, uint32_t most, Arena *arena) {
    uint32_t n_events = history_count(history), n_likes = 0, room = MIN(n_events, most);
    Id *items = arena_new(arena, Id, room);
    Time *times = arena_new(arena, Time, room);
    float *weights = arena_new(arena, float, room);
    ArenaMark mark = arena_mark(arena);
    Opinions set = opinions_new(MIN(n_events, view_node_limit(view)), arena);

    for (uint32_t i = n_events; i-- > 0;) {
        const PackedEvent *event = history_at(history, i);
        Meaning meaning = meaning_at(view, history, i);
        if (!tells_nothing(view, event, meaning))
            hear(opinion_of(&set, view_current_node(view, event->item)), view, event, meaning);
    }

    for (const Opinion *o = set.opinions; o < set.opinions + set.count && n_likes < room; o++)
        if (o->wanted) {
            uint32_t place = room - ++n_likes;
            items[place] = o->item;
            times[place] = o->time;
            weights[place] = o->weight;
        }
    arena_rewind(arena, mark);
    uint32_t first = room - n_likes;
    bool timed = n_likes && times[room - 1] != NO_TIME;
    return (Likes){n_likes, items + first, timed ? times + first : NULL, weights + first};
}

Likes view_likes(const View *view, Id user, Arena *arena) {
    return state_likes(view, state_history(view, user), MAX_LIKES, arena);
}

static bool may_concern(const View *view, const History *part, Id item) {
    const Record *record = state_record(view, item);
    for (size_t i = 0; record && i < record->item.n_aliases; i++)
        if (part_may_name(part, record->item.aliases[i]))
            return true;
    return part_may_name(part, item);
}

bool state_is_liked(const View *view, const History *history, Id item) {
    Opinion opinion = {0};
    for (uint32_t end = history_count(history); end > 0;) {
        const History *part = history_part(history, end - 1);
        end -= part->count;
        for (uint32_t i = may_concern(view, part, item) ? part->count : 0; i-- > 0;) {
            const PackedEvent *event = &part->events[i];
            if (opinion.closed || (opinion.wanted && event->time != opinion.time))
                return opinion.wanted;
            if (view_current_node(view, event->item) != item)
                continue;
            Meaning meaning = meaning_at(view, part, i);
            if (!tells_nothing(view, event, meaning))
                hear(&opinion, view, event, meaning);
        }
    }
    return opinion.wanted;
}

static bool counts_as_seen(const View *view, const History *history, uint32_t position, Time now) {
    const PackedEvent *event = history_at(history, position);
    const EventType *type = state_type(view, event->type);
    if (type->seen_for == FOR_GOOD)
        return true;
    if (type->seen_for && event->time != NO_TIME && now - event->time < type->seen_for)
        return true;
    // A low rating does not wear off along with the high ones.
    return type->meaning != MEANS_UNWANTED && meaning_at(view, history, position) == MEANS_UNWANTED;
}

size_t view_seen(const View *view, Id user, Time now, Arena *arena, const Id **items) {
    const History *history = state_history(view, user);
    Id *seen = arena_new(arena, Id, history_count(history));
    size_t count = 0;
    for (uint32_t i = 0; i < history_count(history); i++)
        if (counts_as_seen(view, history, i, now))
            seen[count++] = view_current_node(view, history_at(history, i)->item);
    *items = seen;
    return count;
}

static const char *type_name(const View *view, Id type) {
    const char *name = names_text(&view->names[NAMES_TYPES], type);
    return *name ? name : NULL;
}

const char *view_interest_type(const View *view, Id user, Id item) {
    const History *history = state_history(view, user);
    for (uint32_t i = history_count(history); i-- > 0;)
        if (view_current_node(view, history_at(history, i)->item) == item &&
            meaning_at(view, history, i) == MEANS_INTEREST)
            return type_name(view, history_at(history, i)->type);
    return NULL;
}

// Walks back one moment at a time, and takes its interest before its showings: a log that keeps
// whole seconds may list a click ahead of the showing that led to it.
size_t view_showings(const View *view, Id user, Arena *arena, const Showing **showings) {
    const History *history = state_history(view, user);
    uint32_t n_events = view->counts.impressions ? history_count(history) : 0, first = n_events;
    Showing *found = arena_new(arena, Showing, n_events);
    ArenaMark mark = arena_mark(arena);
    Opinions set = opinions_new(MIN(n_events, view_node_limit(view)), arena);

    for (uint32_t end = n_events, start = end; end > 0; end = start) {
        Time time = history_at(history, end - 1)->time;
        for (; start > 0 && history_at(history, start - 1)->time == time; start--)
            if (meaning_at(view, history, start - 1) == MEANS_INTEREST) {
                Id item = view_current_node(view, history_at(history, start - 1)->item);
                *opinion_of(&set, item) = (Opinion){.time = time, .item = item, .wanted = true};
            }
        for (uint32_t i = end; i-- > start;)
            if (meaning_at(view, history, i) == MEANS_SHOWN) {
                Opinion *next =
                    opinion_of(&set, view_current_node(view, history_at(history, i)->item));
                found[--first] =
                    (Showing){next->item, next->wanted && next->time <= time + DAY, time};
                next->wanted = false;
            }
    }
    arena_rewind(arena, mark);
    *showings = found + first;
    return n_events - first;
}

size_t view_event_count(const View *view, Id user) {
    return history_count(state_history(view, user));
}

StoredEvent view_event(const View *view, Id user, size_t position) {
    const History *history = state_history(view, user);
    Event event = history_event(history, (uint32_t)position);
    return (StoredEvent){.item = event.item,
                         .type = type_name(view, event.type),
                         .id = event.id,
                         .request_id = event.request_id,
                         .time = event.time,
                         .value = event.value,
                         .verdict = event.verdict,
                         .meaning = meaning_at(view, history, (uint32_t)position)};
}

bool view_may_have_ids(const View *view, Id user) {
    const History *history = state_history(view, user);
    return history && history->note_bytes;
}
