#include "core/rank/person.h"

#include "core/rank/support.h"

enum {
    STAND_INS = 3,
    STAND_IN_BUDGET = 1024,
};

// Likes that are being put together, from the latest backwards.
typedef struct {
    size_t first, end;
    Id *items;
    Time *times;
    float *weights;
} Pile;

static Pile pile_new(size_t most, Arena *arena) {
    return (Pile){most, most, arena_new(arena, Id, most), arena_new(arena, Time, most),
                  arena_new(arena, float, most)};
}

static void pile_add(Pile *pile, Id item, Time time, float weight) {
    if (pile->first == 0)
        return;
    pile->first--;
    pile->items[pile->first] = item;
    pile->times[pile->first] = time;
    pile->weights[pile->first] = weight;
}

static void pile_add_like(Pile *pile, Id item, const Likes *likes, size_t place) {
    pile_add(pile, item, likes->times ? likes->times[place] : NO_TIME, likes->weights[place]);
}

static Likes pile_likes(const Pile *pile) {
    bool timed = pile->first < pile->end && pile->times[pile->end - 1] != NO_TIME;
    return (Likes){pile->end - pile->first, pile->items + pile->first,
                   timed ? pile->times + pile->first : NULL, pile->weights + pile->first};
}

static Likes append_history(const Desk *desk, Likes stored, Ids history) {
    Pile pile = pile_new(MIN(stored.count + history.count, MAX_LIKES), desk->arena);
    KeyTable met = {.arena = desk->arena};
    for (size_t i = history.count; i-- > 0;)
        if (view_is_item(desk->view, history.ids[i]) && key_table_add(&met, history.ids[i]))
            pile_add(&pile, history.ids[i], desk->now, 1);
    for (size_t i = stored.count; i-- > 0;)
        if (!key_table_get(&met, stored.items[i]))
            pile_add_like(&pile, stored.items[i], &stored, i);
    return pile_likes(&pile);
}

Person person_new(const Desk *desk, const Query *query) {
    Person person = {.desk = desk,
                     .user = query->user,
                     .is_stranger = query->stranger,
                     .seen.arena = desk->arena};
    if (query->user != NO_ID)
        person.likes = view_likes(desk->view, query->user, desk->arena);
    if (query->history.count)
        person.likes = append_history(desk, person.likes, query->history);
    if (query->include_seen)
        return person;
    if (query->user != NO_ID) {
        const Id *seen;
        size_t count = view_seen(desk->view, query->user, desk->now, desk->arena, &seen);
        key_table_add_all(&person.seen, seen, count);
    }
    key_table_add_all(&person.seen, query->history.ids, query->history.count);
    return person;
}

const Neighbourhood *person_neighbourhood(Person *person) {
    if (!person->near) {
        Ids likes = {person->likes.count, person->likes.items};
        person->near = neighbourhood_new(person->desk, ids_last(likes, LATEST_LIKES));
    }
    return person->near;
}

bool person_may_get(const void *context, Id item) {
    const Person *person = context;
    return view_recommendable(person->desk->view, item) && !key_table_get(&person->seen, item);
}

static bool likes_changed(const Setting *setting, const Taste *taste, Arena *arena) {
    size_t count = taste->likes.count;
    if (taste->user == NO_ID || rows_length(&setting->likes, taste->user) != count)
        return true;
    const Id *then = rows_at(&setting->likes, taste->user);
    if (memcmp(then, taste->likes.items, count * sizeof(Id)) == 0)
        return false;
    KeyTable both = {.arena = arena};
    key_table_add_all(&both, then, count);
    for (size_t i = 0; i < count; i++)
        if (!key_table_get(&both, taste->likes.items[i]))
            return true;
    return false;
}

Id consulted_item(const Trained *trained, bool is_stranger, Id item) {
    Id dense = familiar_item(trained, item);
    return dense != NO_ID && is_stranger && is_confided(trained, dense) ? NO_ID : dense;
}

static bool may_stand_in(const void *context, Id item) {
    const Person *person = context;
    return consulted_item(person->desk->trained, person->is_stranger, item) != NO_ID;
}

// What training saw a person like is part of their own taste, however few others share it.
static bool is_withheld(const Person *person, Id user, Id dense) {
    const Trained *trained = person->desk->trained;
    const Rows *fans = &trained->setting.fans;
    return person->is_stranger && is_confided(trained, dense) &&
           !ids_hold((Ids){rows_length(fans, dense), rows_at(fans, dense)}, user);
}

// Someone who likes only newcomers is taken to like the familiar items that are closest to them.
static void add_stand_ins(Person *person, Pile *pile) {
    const Trained *trained = person->desk->trained;
    Sweep sweep = {.mask = {may_stand_in, person}, .budget = STAND_IN_BUDGET, .most = STAND_INS};
    Ids closest = neighbourhood_sweep(person_neighbourhood(person), sweep);
    for (size_t i = 0; i < closest.count; i++)
        pile_add_like(pile, trained_item(trained, closest.ids[i]), &person->likes,
                      person->likes.count - 1);
}

bool person_taste(Person *person, Taste *taste) {
    const Desk *desk = person->desk;
    const Likes *likes = &person->likes;
    if (!desk->trained || !likes->count)
        return false;
    Pile pile = pile_new(MAX(likes->count, STAND_INS), desk->arena);
    Id user = trained_user(desk->trained, person->user);
    for (size_t i = likes->count; i-- > 0;) {
        Id dense = familiar_item(desk->trained, likes->items[i]);
        if (dense != NO_ID && !is_withheld(person, user, dense))
            pile_add_like(&pile, dense, likes, i);
    }
    if (pile.first == pile.end)
        add_stand_ins(person, &pile);
    *taste = (Taste){.user = user, .likes = pile_likes(&pile), .now = desk->now};
    taste->changed = likes_changed(&desk->trained->setting, taste, desk->arena);
    return taste->likes.count > 0;
}
