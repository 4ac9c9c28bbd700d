#include "core/learn/sampling.h"

// Showings of each kind, clicked and not, below which a click rate is mostly noise.
enum { ENOUGH_SHOWINGS = 100 };

bool impressions_suffice(const Dataset *data) {
    size_t clicked = 0;
    for (size_t i = 0; i < data->n_impressions; i++)
        clicked += data->impressions[i].clicked;
    return clicked >= ENOUGH_SHOWINGS && data->n_impressions - clicked >= ENOUGH_SHOWINGS;
}

static Rows list_ignored(const Sampler *sampler) {
    const Dataset *data = sampler->data;
    size_t usable = impressions_suffice(data) ? data->n_impressions : 0, next = 0;
    Rows ignored = {data->n_users, g_new0(uint32_t, data->n_users + 1), g_new(Id, usable + 1)};
    uint32_t count = 0;
    for (Id user = 0; user < data->n_users; user++) {
        for (; next < usable && data->impressions[next].user == user; next++)
            if (!sampler_likes(sampler, user, data->impressions[next].item))
                ignored.ids[count++] = data->impressions[next].item;
        ignored.start[user + 1] = count;
    }
    return ignored;
}

Sampler sampler_new(const Dataset *data) {
    Sampler sampler = {.data = data, .liked = rows_transpose(&data->fans, data->n_users)};
    sampler.ignored = list_ignored(&sampler);
    return sampler;
}

void sampler_clear(Sampler *sampler) {
    rows_clear(&sampler->liked);
    rows_clear(&sampler->ignored);
}

bool sampler_likes(const Sampler *sampler, Id user, Id item) {
    const Id *low = rows_at(&sampler->liked, user);
    size_t count = rows_length(&sampler->liked, user);
    for (; count > 1; count -= count / 2)
        low += low[count / 2] <= item ? count / 2 : 0;
    return count && *low == item;
}

// Draws a rank among the unliked items, and finds how many liked ones lie below that item.
Id sampler_unliked(const Sampler *sampler, Id user, Rng *rng) {
    const Id *liked = rows_at(&sampler->liked, user);
    uint32_t count = rows_length(&sampler->liked, user), below = 0;
    if (count == sampler->data->n_items)
        return NO_ID;
    uint32_t rank = rng_below(rng, sampler->data->n_items - count);
    for (uint32_t span = count + 1; span > 1; span -= span / 2) {
        uint32_t last = below + span / 2 - 1;
        below += liked[last] - last <= rank ? span / 2 : 0;
    }
    return rank + below;
}

Id sampler_ignored(const Sampler *sampler, Id user, Rng *rng) {
    uint32_t count = rows_length(&sampler->ignored, user);
    return count ? rows_at(&sampler->ignored, user)[rng_below(rng, count)] : NO_ID;
}

// Negatives that several users share. No two fall into one bucket, so one look tells whether a
// liked item is among them.
enum { BUCKETS = 8192 };

typedef struct {
    size_t count;
    Id *items;        // [count + 1]; the first is NO_ID
    uint16_t *places; // [BUCKETS], in `items`
    Id *liked_by;     // beside `items`; the last user found to like it
} Common;

static Common draw_common(uint32_t n_items, size_t count, Rng *rng, Arena *arena) {
    Common common = {.items = arena_new(arena, Id, count + 1),
                     .places = arena_new0(arena, uint16_t, BUCKETS),
                     .liked_by = arena_new(arena, Id, count + 1)};
    memset(common.liked_by, 0xff, (count + 1) * sizeof(Id));
    common.items[0] = NO_ID;
    for (size_t i = 0; i < count; i++) {
        Id item = rng_below(rng, n_items);
        if (common.places[item % BUCKETS])
            continue;
        common.items[++common.count] = item;
        common.places[item % BUCKETS] = (uint16_t)common.count;
    }
    return common;
}

static size_t take_common(const Sampler *sampler, Common common, Id user, size_t most, Id *items) {
    const Id *liked = rows_at(&sampler->liked, user);
    for (size_t i = 0, length = rows_length(&sampler->liked, user); i < length; i++) {
        size_t place = common.places[liked[i] % BUCKETS];
        if (common.items[place] == liked[i])
            common.liked_by[place] = user;
    }
    size_t count = 0;
    for (size_t place = 1; place <= MIN(most, common.count); place++) {
        items[count] = common.items[place];
        count += common.liked_by[place] != user;
    }
    return count;
}

// An ignored showing comes up about once an epoch, in a quarter of the negatives at the most:
// what was shown is usually relevant, and must not sink below random items.
static size_t take_ignored(const Sampler *sampler, const Group *group, size_t negatives, Rng *rng,
                           Id *items) {
    float ignored = (float)rows_length(&sampler->ignored, group->user);
    if (ignored == 0)
        return 0;
    float fair = ignored * (float)group->count / (float)rows_length(&sampler->liked, group->user);
    size_t count = (size_t)(MIN(fair, (float)negatives / 4) + rng_uniform(rng));
    for (size_t i = 0; i < count; i++)
        items[i] = sampler_ignored(sampler, group->user, rng);
    return count;
}

static size_t take_negatives(const Sampler *sampler, const Group *group, size_t negatives,
                             const Common *common, Rng *rng, Id *items) {
    size_t count = take_ignored(sampler, group, negatives, rng, items);
    if (common)
        return count + take_common(sampler, *common, group->user, negatives - count, items + count);
    while (count < negatives &&
           (items[count] = sampler_unliked(sampler, group->user, rng)) != NO_ID)
        count++;
    return count;
}

// Drawing negatives searches this list. A long one would cost more to fetch than to search.
static void prefetch_liked(const Sampler *sampler, Id user) {
    enum { PER_LINE = 16, LINES = 16 };
    size_t count = rows_length(&sampler->liked, user);
    for (size_t i = 0; i < count; i += MAX(PER_LINE, count / LINES))
        __builtin_prefetch(rows_at(&sampler->liked, user) + i);
}

Batch sampler_batch(const Sampler *sampler, const Group *groups, size_t count, size_t negatives,
                    bool shared, Rng *rng, Arena *arena) {
    size_t room = count * negatives;
    for (size_t run = 0; run < count; run++) {
        room += groups[run].count;
        __builtin_prefetch(groups[run].places);
    }
    // A user's likes lie far from the last one's, so all are asked for before any is read.
    for (size_t run = 0; run < count; run++) {
        __builtin_prefetch(&sampler->data->likes.ids[groups[run].places[0]]);
        __builtin_prefetch(&sampler->data->weights[groups[run].places[0]]);
    }
    uint32_t *start = arena_new0(arena, uint32_t, count + 1);
    uint32_t *liked = arena_new(arena, uint32_t, count);
    Id *users = arena_new(arena, Id, count), *runs = arena_new(arena, Id, room);
    Id *items = arena_new(arena, Id, room);
    float *weights = arena_new(arena, float, room), *shares = arena_new(arena, float, room);
    Common common =
        shared ? draw_common(sampler->data->n_items, negatives, rng, arena) : (Common){0};

    size_t pairs = 0;
    for (Id run = 0; run < count; run++) {
        const Group *group = &groups[run];
        if (run + 2 < count)
            prefetch_liked(sampler, group[2].user);
        size_t drawn = take_negatives(sampler, group, negatives, shared ? &common : NULL, rng,
                                      items + pairs + group->count);
        float share = 1 / (float)(1 + drawn), negative_share = share * (float)group->count;
        for (size_t i = 0; i < group->count; i++, pairs++) {
            items[pairs] = sampler->data->likes.ids[group->places[i]];
            weights[pairs] = sampler->data->weights[group->places[i]];
            shares[pairs] = share;
            runs[pairs] = run;
        }
        for (size_t i = 0; i < drawn; i++, pairs++) {
            shares[pairs] = negative_share;
            runs[pairs] = run;
        }
        users[run] = group->user;
        liked[run] = group->count;
        start[run + 1] = (uint32_t)pairs;
    }
    return (Batch){{count, start, liked, weights}, users, pairs, runs, items, shares};
}

// An entity with one neighbour, however many edges join them, says nothing that it does not.
static bool leads_on(const Dataset *data, Id node) {
    const Edge *edges = graph_edges(&data->graph, node);
    return node < data->n_items ||
           edges[0].node != edges[graph_degree(&data->graph, node) - 1].node;
}

Neighbours neighbours_sample(const Dataset *data, uint32_t most, uint64_t seed) {
    const Graph *graph = &data->graph;
    size_t room = 1;
    for (Id node = 0; node < graph->n_nodes; node++)
        room += MIN(graph_degree(graph, node), most);
    Neighbours sample = {{graph->n_nodes, g_new0(uint32_t, graph->n_nodes + 1), g_new(Id, room)},
                         g_new(Id, room)};
    for (Id node = 0; node < graph->n_nodes; node++) {
        Rng rng = rng_new(seed, node);
        uint32_t first = sample.nodes.start[node], seen = 0;
        for (uint32_t i = 0; i < graph_degree(graph, node); i++) {
            Edge edge = graph_edges(graph, node)[i];
            if (!leads_on(data, edge.node))
                continue;
            uint32_t place = seen < most ? seen : rng_below(&rng, seen + 1); // a reservoir
            seen++;
            if (place < most) {
                sample.nodes.ids[first + place] = edge.node;
                sample.links[first + place] = 2U * edge.relation + edge.backward;
            }
        }
        sample.nodes.start[node + 1] = first + MIN(seen, most);
    }
    return sample;
}

void neighbours_clear(Neighbours *neighbours) {
    rows_clear(&neighbours->nodes);
    g_free(neighbours->links);
}
