#include "core/models/paths.h"

#include <math.h>
#include <string.h>

// Roughly the most halves in one level. They bound the time of a request on data of any size.
enum {
    PERSON_BUDGET = 16384,
    ITEM_BUDGET = 512,
    SPREAD_BUDGET = 131072,
    SPREAD_RUN = 48,     // a vertex's first neighbour costs a cache miss, and the rest little
    MOST_SOURCES = 1024, // of a history, only the latest items start paths
    MOST_LEVELS = MAX_PATH_NODES / 2 + 1,
};

// The last step of a half path.
typedef struct {
    Id vertex, link; // the link leads here from the parent
    uint32_t parent; // in the level before
    float weight;    // with the damping of the vertices before this one
} Half;

// The halves that have the same number of steps.
typedef struct {
    uint32_t count;
    Half *halves;
} Level;

// The halves of one level that end at the same vertex.
typedef struct {
    Id vertex;     // NO_ID in a free slot
    uint32_t last; // the rest follow through Junctions.earlier
    uint32_t count;
    float weight;
} Junction;

typedef struct {
    uint32_t mask;
    Junction *slots;
    uint32_t *earlier; // by half; NO_ID after the first
} Junctions;

struct Reach {
    const Web *web;
    Id user, person, without; // `person` is the user's vertex
    Likes likes;
    Level levels[MOST_LEVELS]; // level 0 is the person alone
    Junctions junctions[MOST_LEVELS];
};

// ---- The web

// A vertex's neighbours: users or items through likes, then nodes through triples.
typedef struct {
    uint32_t n_liked, count;
    const Id *liked;
    Id liked_offset, liked_link;
    const Edge *edges;
} Around;

static inline Around around(const Web *web, Id vertex) {
    Id n_nodes = web->graph.n_nodes;
    if (vertex >= n_nodes) {
        uint32_t count = rows_length(&web->likes, vertex - n_nodes);
        return (Around){count, count, rows_at(&web->likes, vertex - n_nodes), 0, LINK_LIKES, NULL};
    }
    bool is_item = vertex < web->fans.count;
    uint32_t n_fans = is_item ? rows_length(&web->fans, vertex) : 0;
    return (Around){.n_liked = n_fans,
                    .count = n_fans + graph_degree(&web->graph, vertex),
                    .liked = is_item ? rows_at(&web->fans, vertex) : NULL,
                    .liked_offset = n_nodes,
                    .liked_link = LINK_LIKED_BY,
                    .edges = graph_edges(&web->graph, vertex)};
}

static inline Half neighbour(const Around *all, uint32_t place) {
    if (place < all->n_liked)
        return (Half){.vertex = all->liked[place] + all->liked_offset, .link = all->liked_link};
    Edge edge = all->edges[place - all->n_liked];
    return (Half){.vertex = edge.node, .link = LINK_TRIPLE + 2 * edge.relation + edge.backward};
}

static Id reversed(Id link) {
    if (link < LINK_TRIPLE)
        return link == LINK_LIKES ? LINK_LIKED_BY : LINK_LIKES;
    return LINK_TRIPLE + ((link - LINK_TRIPLE) ^ 1);
}

Web web_new(Rows likes, Rows fans, Graph graph, uint32_t path_nodes, float damping) {
    size_t n_vertices = (size_t)graph.n_nodes + likes.count;
    Web web = {likes, fans, graph, path_nodes, g_new(float, n_vertices)};
    for (Id vertex = 0; vertex < n_vertices; vertex++)
        web.damping[vertex] = powf((float)MAX(around(&web, vertex).count, 1), -damping);
    return web;
}

void web_clear(Web *web) {
    g_clear_pointer(&web->damping, g_free);
}

// ---- Halves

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

// Adds a step to every half of levels[depth]. Each gets an equal share of the budget that is left.
static Level grow(const Reach *reach, const Level *levels, uint32_t depth, bool from_item,
                  uint32_t budget, Rng *rng, Arena *arena) {
    const Web *web = reach->web;
    const Level *level = &levels[depth];
    Level next = {0, arena_new(arena, Half, budget)};
    Id barred = from_item ? NO_ID : reach->without;
    for (uint32_t h = 0; h < level->count && next.count < budget; h++) {
        Half from = level->halves[h];
        Id behind = depth > 0 ? levels[depth - 1].halves[from.parent].vertex : NO_ID;
        Around all = around(web, from.vertex);
        float scale = 1, share = (float)(budget - next.count) / (float)(level->count - h);
        uint32_t taken = allot(all.count, share, 1, &scale, rng);
        if (taken == 0)
            continue;
        float weight = from.weight * scale * (depth > 0 ? web->damping[from.vertex] : 1);
        for (Comb comb = comb_new(all.count, taken, rng); taken-- > 0;) {
            Half to = neighbour(&all, comb_next(&comb));
            if (to.vertex != behind && to.vertex != reach->person && to.vertex != barred)
                next.halves[next.count++] = (Half){to.vertex, to.link, h, weight};
        }
    }
    return next;
}

static Level level_of_one(Id vertex, Arena *arena) {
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

// The slot that holds `vertex`, or the free one where it belongs.
static inline Junction *junction_at(const Junctions *junctions, Id vertex) {
    uint32_t slot = (vertex * 0x9e3779b1U) & junctions->mask;
    while (junctions->slots[slot].vertex != vertex && junctions->slots[slot].vertex != NO_ID)
        slot = (slot + 1) & junctions->mask;
    return &junctions->slots[slot];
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

// Of a path's steps, the person's half takes the odd one.
static uint32_t person_steps(uint32_t path_nodes) {
    return path_nodes / 2;
}

Reach *reach_new(const Web *web, Id user, Likes likes, Id without, Rng *rng, Arena *arena) {
    Reach *reach = arena_new(arena, Reach, 1);
    *reach = (Reach){web, user, web_user_vertex(web, user), without, .likes = likes};
    Level *levels = reach->levels;
    levels[0] = level_of_one(reach->person, arena);
    for (uint32_t depth = 1; depth <= person_steps(web->path_nodes); depth++) {
        levels[depth] = depth == 1
                            ? level_of_likes(likes, without, arena)
                            : grow(reach, levels, depth - 1, false, PERSON_BUDGET, rng, arena);
        reach->junctions[depth] = junctions_new(web, &levels[depth], arena);
    }
    return reach;
}

uint32_t reach_other_fans(const Reach *reach, Id item) {
    const Rows *fans = &reach->web->fans;
    return rows_length(fans, item) - rows_holds(fans, item, reach->user);
}

// ---- Whole paths

// One of the item's halves, and all the person's halves that end where it does.
typedef struct {
    uint32_t path_nodes, half;
    const Junction *junction;
    float factor; // times the weight of one of the person's halves, it is the count of a path
} Meeting;

typedef struct {
    Level levels[MOST_LEVELS]; // the item's
    size_t count, n_paths;
    Meeting *all;
    double total;
} Meetings;

static Meetings meet(const Reach *reach, Id item, Rng *rng, Arena *arena) {
    const Web *web = reach->web;
    Meetings meetings = {.levels = {level_of_one(item, arena)},
                         .all = arena_new(arena, Meeting, ITEM_BUDGET * (web->path_nodes - 2))};
    for (uint32_t nodes = 3; nodes <= web->path_nodes; nodes++) {
        uint32_t near = person_steps(nodes), far = nodes - 1 - near;
        Level *level = &meetings.levels[far];
        if (!level->halves)
            *level = grow(reach, meetings.levels, far - 1, true, ITEM_BUDGET, rng, arena);
        for (uint32_t h = 0; h < level->count; h++) {
            const Half *half = &level->halves[h];
            const Junction *junction = junction_at(&reach->junctions[near], half->vertex);
            if (junction->vertex == NO_ID)
                continue;
            float factor = half->weight * web->damping[half->vertex];
            meetings.all[meetings.count++] = (Meeting){nodes, h, junction, factor};
            meetings.n_paths += junction->count;
            meetings.total += factor * junction->weight;
        }
    }
    return meetings;
}

static Path join(const Reach *reach, const Meetings *meetings, const Meeting *meeting,
                 uint32_t half) {
    Path path = {.length = meeting->path_nodes};
    uint32_t middle = person_steps(path.length);
    path.vertices[0] = reach->person;
    for (uint32_t at = middle; at > 0; at--) {
        Half step = reach->levels[at].halves[half];
        path.vertices[at] = step.vertex;
        path.links[at - 1] = step.link;
        half = step.parent;
    }
    half = meeting->half;
    for (uint32_t at = middle; at < path.length; at++) {
        Half step = meetings->levels[path.length - 1 - at].halves[half];
        path.vertices[at] = step.vertex;
        path.links[at] = at + 1 < path.length ? reversed(step.link) : LINK_NONE;
        half = step.parent;
    }
    return path;
}

static bool repeats_a_vertex(const Path *path) {
    for (uint32_t i = 1; i < path->length; i++)
        for (uint32_t j = 0; j < i; j++)
            if (path->vertices[i] == path->vertices[j])
                return true;
    return false;
}

// The paths lie end to end, each as long as its count, and evenly spaced marks pick from them.
typedef struct {
    double spacing, ahead; // `ahead` is the distance to the next mark
    size_t left;
} Ruler;

// Moves past one path, and returns the weight of the marks that fall on it.
static float pass_marks(Ruler *ruler, float length) {
    float weight = 0;
    for (ruler->ahead -= length; ruler->ahead < 0 && ruler->left > 0; ruler->left--) {
        ruler->ahead += ruler->spacing;
        weight += (float)ruler->spacing;
    }
    return weight;
}

size_t reach_sample(const Reach *reach, Id item, size_t most, Path *paths, Rng *rng, Arena *arena) {
    ArenaMark start = arena_mark(arena);
    if (junction_at(&reach->junctions[1], item)->vertex == item)
        reach = reach_new(reach->web, reach->user, reach->likes, item, rng, arena);
    Meetings meetings = meet(reach, item, rng, arena);
    bool all_fit = meetings.n_paths <= most;
    double spacing = meetings.total / (double)most;
    Ruler ruler = {spacing, spacing * rng_uniform(rng), most};
    size_t count = 0;
    for (const Meeting *at = meetings.all; at < meetings.all + meetings.count; at++) {
        if (!all_fit && ruler.ahead >= at->factor * at->junction->weight) {
            ruler.ahead -= at->factor * at->junction->weight;
            continue;
        }
        uint32_t near = person_steps(at->path_nodes);
        for (uint32_t h = at->junction->last; h != NO_ID; h = reach->junctions[near].earlier[h]) {
            float length = at->factor * reach->levels[near].halves[h].weight;
            float weight = all_fit ? length : pass_marks(&ruler, length);
            if (weight == 0)
                continue;
            paths[count] = join(reach, &meetings, at, h);
            paths[count].weight = weight;
            count += !repeats_a_vertex(&paths[count]);
        }
    }
    arena_rewind(arena, start);
    return count;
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
        Around all = around(web, end.vertex);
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
            Id vertex = neighbour(&all, first + comb_next(&comb)).vertex;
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
        levels[depth] = known ? reach->levels[depth]
                              : grow(reach, levels, depth - 1, false, PERSON_BUDGET, rng, arena);
        if (depth == 0)
            continue;
        Level ends = known ? level_of_junctions(&reach->junctions[depth], arena) : levels[depth];
        spread(web, &ends, counts, rng);
    }
    arena_rewind(arena, start);
}
