#include "core/rank/neighbourhood.h"

#include "core/rank/facts.h"
#include "core/rank/sums.h"

enum { MOST_TIES_SWEPT = 128 };

// Of an item that is itself next to one of the given items, such as a sequel.
static const float DIRECT_AFFINITY = 0.5F;

// Several weak ties may add up, so a sweep follows those that give this share of what it needs.
static const float USEFUL_SHARE = 0.25F;

static float share_of(const Tie *tie) {
    return (float)tie->count / (float)tie->degree;
}

// Each neighbour once, though two relations may lead to it.
typedef struct {
    EdgeWalk walk;
    size_t budget;
    Id last;
} Neighbours;

static Neighbours neighbours_of(const View *view, Id node, size_t most) {
    size_t degree = view_degree(view, node);
    return (Neighbours){degree > most ? edge_walk_last(view, node, most)
                                      : (EdgeWalk){.view = view, .node = node},
                        MIN(most, degree), NO_ID};
}

static inline const Edge *next_neighbour(Neighbours *neighbours) {
    while (neighbours->budget > 0) {
        neighbours->budget--;
        const Edge *edge = edge_walk_next(&neighbours->walk);
        if (edge->node != neighbours->last) {
            neighbours->last = edge->node;
            return edge;
        }
    }
    return NULL;
}

static void add_ties(Neighbourhood *near, Id item) {
    bool recommendable = view_recommendable(near->view, item);
    Neighbours neighbours = neighbours_of(near->view, item, MOST_EDGES_READ);
    for (const Edge *edge; (edge = next_neighbour(&neighbours));) {
        uint32_t *place = key_table_at(&near->places, edge->node);
        if (!*place) {
            *place = (uint32_t)near->places.count;
            near->ties[*place - 1] = (Tie){NO_ID, *edge, 0, view_degree(near->view, edge->node)};
        }
        Tie *tie = &near->ties[*place - 1];
        tie->count++;
        if (recommendable) {
            tie->from = item;
            tie->edge = *edge;
        }
    }
}

Neighbourhood *neighbourhood_new(const Desk *desk, Ids items) {
    size_t n_edges = 0;
    for (size_t i = 0; i < items.count; i++)
        n_edges += MIN(view_degree(desk->view, items.ids[i]), MOST_EDGES_READ);
    Neighbourhood *near = arena_new(desk->arena, Neighbourhood, 1);
    *near = (Neighbourhood){.view = desk->view,
                            .arena = desk->arena,
                            .ties = arena_new(desk->arena, Tie, n_edges),
                            .places.arena = desk->arena};
    key_table_reserve(&near->places, n_edges);
    for (size_t i = 0; n_edges && i < items.count; i++)
        add_ties(near, items.ids[i]);
    return near;
}

float neighbourhood_affinity(const Neighbourhood *near, Id item) {
    float affinity = neighbourhood_tie(near, item) ? DIRECT_AFFINITY : 0;
    Neighbours neighbours = neighbours_of(near->view, item, MOST_EDGES_READ);
    for (const Edge *edge; (edge = next_neighbour(&neighbours));) {
        const Tie *tie = neighbourhood_tie(near, edge->node);
        affinity += tie ? share_of(tie) : 0;
    }
    return affinity;
}

float neighbourhood_total(const Neighbourhood *near) {
    float total = 0;
    for (const Tie *tie = near->ties; tie < near->ties + near->places.count; tie++)
        total += tie->degree > tie->count ? share_of(tie) : 0;
    return total;
}

Ids neighbourhood_sweep(const Neighbourhood *near, Sweep sweep) {
    Sums found = sums_new(sweep.budget + near->places.count, near->arena);
    float useful = USEFUL_SHARE * sweep.least;
    Top strongest = top_new(MOST_TIES_SWEPT, (Mask){0}, near->arena);
    for (Id place = 0; place < near->places.count; place++) {
        const Tie *tie = &near->ties[place];
        if (DIRECT_AFFINITY >= useful && mask_allows(sweep.mask, tie->edge.node))
            sums_add(&found, tie->edge.node, DIRECT_AFFINITY);
        if (tie->degree > tie->count && share_of(tie) >= useful)
            top_offer(&strongest, place, share_of(tie));
    }
    const Scored *ties = top_finish(&strongest);
    for (size_t i = 0; i < strongest.count && sweep.budget > 0; i++) {
        Id node = near->ties[ties[i].item].edge.node;
        Neighbours neighbours = neighbours_of(near->view, node, (sweep.budget + 1) / 2);
        sweep.budget -= neighbours.budget;
        for (const Edge *edge; (edge = next_neighbour(&neighbours));)
            if (mask_allows(sweep.mask, edge->node))
                sums_add(&found, edge->node, ties[i].score);
    }

    Top best = top_new(sweep.most, (Mask){0}, near->arena);
    for (size_t i = 0; i < found.count; i++)
        top_offer(&best, found.all[i].item, found.all[i].score);
    return (Ids){best.count, top_finish_ids(&best, near->arena)};
}
