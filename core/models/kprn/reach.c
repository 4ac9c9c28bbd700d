#include "core/models/kprn/reach.h"

#include <string.h>

// Roughly the most halves in one level. They bound the time of a request on data of any size.
enum {
    PERSON_BUDGET = 16384,
    SPREAD_BUDGET = 131072,
    SPREAD_RUN = 48,     // a vertex's first neighbour costs a cache miss, and the rest little
    MOST_SOURCES = 1024, // of a history, only the latest items start paths
};

// Evenly spaced places among `count`, from a random start, in 32.32 fixed point.
typedef struct {
    uint64_t at, stride;
} Comb;

static inline Comb comb_new(uint32_t count, uint32_t teeth, Rng *rng) {
    if (teeth == count)
        return (Comb){0, UINT64_C(1) << 32};
    uint64_t stride = ((uint64_t)count << 32) / teeth;
    return (Comb){rng_next(rng) % stride, stride};
}

static inline uint32_t comb_next(Comb *comb) {
    uint32_t place = (uint32_t)(comb->at >> 32);
    comb->at += comb->stride;
    return place;
}

// How many of its `count` neighbours a half gets for its share of the budget. A share below `least`
// becomes that or nothing, at random. `*scale` makes up for the neighbours that are left out.
static inline uint32_t allot(uint32_t count, float share, uint32_t least, float *scale, Rng *rng) {
    least = MIN(least, count);
    bool scant = share < (float)least;
    if (count == 0 || (scant && rng_uniform(rng) * (float)least >= share))
        return 0;
    uint32_t taken = share >= (float)count ? count : MAX((uint32_t)share, least);
    *scale = (float)count / (scant ? share : (float)taken);
    return taken;
}

// Each half gets an equal share of the budget that is left.
Level reach_grow(const Reach *reach, const Level *levels, uint32_t depth, bool from_item,
                 uint32_t budget, Rng *rng, Arena *arena) {
    const Web *web = reach->web;
    const Level *level = &levels[depth];
    Level next = {0, arena_new(arena, Half, budget)};
    Id barred = from_item ? NO_ID : reach->without;
    for (uint32_t h = 0; h < level->count && next.count < budget; h++) {
        Half from = level->halves[h];
        Id behind = depth > 0 ? levels[depth - 1].halves[from.parent].vertex : NO_ID;
        Around all = web_around(web, from.vertex);
        float scale = 1, share = (float)(budget - next.count) / (float)(level->count - h);
        uint32_t taken = allot(all.count, share, 1, &scale, rng);
        if (taken == 0)
            continue;
        float weight = from.weight * scale * (depth > 0 ? web->damping[from.vertex] : 1);
        for (Comb comb = comb_new(all.count, taken, rng); taken-- > 0;) {
            Neighbour to = around_at(&all, comb_next(&comb));
            if (to.vertex != behind && to.vertex != reach->person && to.vertex != barred)
                next.halves[next.count++] = (Half){to.vertex, to.link, h, weight};
        }
    }
    return next;
}

Level level_of_one(Id vertex, Arena *arena) {
    Half root = {vertex, LINK_NONE, NO_ID, 1};
    return (Level){1, arena_copy(arena, &root, 1, sizeof root)};
}

static Level level_of_likes(Likes likes, Id without, Arena *arena) {
    Level level = {0, arena_new(arena, Half, MIN(likes.count, MOST_SOURCES))};
    for (size_t i = likes.count; i-- > 0 && level.count < MOST_SOURCES;)
        if (likes.items[i] != without)
            level.halves[level.count++] = (Half){likes.items[i], LINK_LIKES, 0, 0};
    for (uint32_t h = 0; h < level.count; h++)
        level.halves[h].weight = 1 / (float)level.count;
    return level;
}

static Junctions junctions_new(const Web *web, const Level *level, Arena *arena) {
    // With a slot for every vertex, the odd multiplier leaves no two in the same one.
    size_t wanted = MIN(3 * (size_t)level->count, web_user_vertex(web, NO_ID));
    size_t size = (size_t)1 << g_bit_storage(wanted);
    Junctions junctions = {(uint32_t)size - 1, arena_new(arena, Junction, size),
                           arena_new(arena, uint32_t, level->count)};
    memset(junctions.slots, 0xff, size * sizeof(Junction));
    for (uint32_t h = 0; h < level->count; h++) {
        const Half *half = &level->halves[h];
        Junction *junction = junction_at(&junctions, half->vertex);
        Junction before = junction->vertex == NO_ID ? (Junction){.last = NO_ID} : *junction;
        junctions.earlier[h] = before.last;
        *junction = (Junction){half->vertex, h, before.count + 1, before.weight + half->weight};
    }
    return junctions;
}

Reach *reach_new(const Web *web, Id user, Likes likes, Id without, Rng *rng, Arena *arena) {
    Reach *reach = arena_new(arena, Reach, 1);
    *reach = (Reach){web, user, web_user_vertex(web, user), without, .likes = likes};
    Level *levels = reach->levels;
    levels[0] = level_of_one(reach->person, arena);
    for (uint32_t depth = 1; depth <= person_steps(web->path_nodes); depth++) {
        levels[depth] =
            depth == 1 ? level_of_likes(likes, without, arena)
                       : reach_grow(reach, levels, depth - 1, false, PERSON_BUDGET, rng, arena);
        reach->junctions[depth] = junctions_new(web, &levels[depth], arena);
    }
    return reach;
}

uint32_t reach_other_fans(const Reach *reach, Id item) {
    const Rows *fans = &reach->web->fans;
    return rows_length(fans, item) - rows_holds(fans, item, reach->user);
}

// ---- All items at once

// Merges the halves that end at the same vertex.
static Level level_of_junctions(const Junctions *junctions, Arena *arena) {
    Level level = {0, arena_new(arena, Half, (size_t)junctions->mask + 1)};
    for (size_t slot = 0; slot <= junctions->mask; slot++) {
        Junction junction = junctions->slots[slot];
        if (junction.vertex != NO_ID)
            level.halves[level.count++] = (Half){junction.vertex, LINK_NONE, 0, junction.weight};
    }
    return level;
}

// Takes the last step from every end. Those that carry more get more of the budget.
static void spread(const Web *web, const Level *ends, float *counts, Rng *rng) {
    float left = 0, budget = SPREAD_BUDGET;
    for (uint32_t h = 0; h < ends->count; h++)
        left += ends->halves[h].weight;
    for (uint32_t h = 0; h < ends->count; h++) {
        Half end = ends->halves[h];
        Around all = web_around(web, end.vertex);
        // An item's fans are no items, so only its triples can be a last step.
        uint32_t first = all.liked_link == LINK_LIKED_BY ? all.n_liked : 0;
        float scale = 1, share = budget * end.weight / MAX(left, end.weight);
        uint32_t taken = allot(all.count - first, share, SPREAD_RUN, &scale, rng);
        left -= end.weight;
        budget = MAX(budget - (float)taken, SPREAD_RUN);
        if (taken == 0)
            continue;
        float weight = end.weight * web->damping[end.vertex] * scale;
        for (Comb comb = comb_new(all.count - first, taken, rng); taken-- > 0;) {
            Id vertex = around_at(&all, first + comb_next(&comb)).vertex;
            if (vertex < web->fans.count)
                counts[vertex] += weight;
        }
    }
}

void reach_spread(const Reach *reach, float *counts, Rng *rng, Arena *arena) {
    const Web *web = reach->web;
    ArenaMark start = arena_mark(arena);
    Level levels[MAX_PATH_NODES];
    for (uint32_t depth = 0; depth + 2 <= web->path_nodes; depth++) {
        bool known = depth <= person_steps(web->path_nodes);
        levels[depth] =
            known ? reach->levels[depth]
                  : reach_grow(reach, levels, depth - 1, false, PERSON_BUDGET, rng, arena);
        if (depth == 0)
            continue;
        Level ends = known ? level_of_junctions(&reach->junctions[depth], arena) : levels[depth];
        spread(web, &ends, counts, rng);
    }
    arena_rewind(arena, start);
}
