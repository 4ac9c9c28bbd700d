#include "core/data/freeze.h"

// A crawler is shown far more than any person. Only its latest showings count.
enum { MAX_SHOWINGS = 4 * MAX_LIKES };

// Gives live ids dense ones, in the order in which they are first asked for.
typedef struct {
    Id *dense; // by live id
    Id *live;  // by dense id
    uint32_t count;
} Numbering;

static Numbering numbering_new(Id limit) {
    Numbering numbering = {g_new(Id, (size_t)limit + 1), g_new(Id, (size_t)limit + 1), 0};
    memset(numbering.dense, 0xff, limit * sizeof(Id));
    return numbering;
}

static Id number(Numbering *numbering, Id live) {
    if (numbering->dense[live] == NO_ID) {
        numbering->live[numbering->count] = live;
        numbering->dense[live] = numbering->count++;
    }
    return numbering->dense[live];
}

static Id *numbering_finish(Numbering *numbering) {
    g_free(numbering->dense);
    return numbering->live;
}

typedef struct {
    const View *view;
    Numbering users, nodes, relations;
    uint32_t n_items;
    GArray *likes, *impressions;
} Freezer;

static void number_nodes(Freezer *freezer) {
    const View *view = freezer->view;
    for (Id node = 0; node < view_node_limit(view); node++)
        if (view_is_item(view, node))
            number(&freezer->nodes, node);
    freezer->n_items = freezer->nodes.count;
    for (Id node = 0; node < view_node_limit(view); node++)
        if (view_degree(view, node))
            number(&freezer->nodes, node);
}

static Graph freeze_graph(Freezer *freezer) {
    g_autoptr(GArray) triples = g_array_new(false, false, sizeof(Triple));
    for (Id head = 0; head < freezer->nodes.count; head++) {
        const Edge *edges;
        Id live = freezer->nodes.live[head];
        for (size_t run = 0, n; (n = view_edge_run(freezer->view, live, run, &edges)); run++) {
            for (const Edge *edge = edges; edge < edges + n; edge++) {
                if (edge->backward)
                    continue;
                Triple triple = {head, number(&freezer->relations, edge->relation),
                                 freezer->nodes.dense[edge->node]};
                g_array_append_val(triples, triple);
            }
        }
    }
    return graph_new(freezer->nodes.count, freezer->relations.count, (Triple *)triples->data,
                     triples->len);
}

static void freeze_user(Freezer *freezer, Id user, Arena *arena) {
    Likes likes = view_likes(freezer->view, user, arena);
    for (size_t i = 0; i < likes.count; i++) {
        Id item = freezer->nodes.dense[likes.items[i]];
        if (item >= freezer->n_items)
            continue;
        Like like = {number(&freezer->users, user), item, likes.weights[i],
                     likes.times ? likes.times[i] : NO_TIME};
        g_array_append_val(freezer->likes, like);
    }

    const Showing *showings;
    size_t n_showings = view_showings(freezer->view, user, arena, &showings);
    for (size_t i = n_showings - MIN(n_showings, MAX_SHOWINGS); i < n_showings; i++) {
        Id item = freezer->nodes.dense[showings[i].item];
        if (item >= freezer->n_items)
            continue;
        Impression shown = {number(&freezer->users, user), item, showings[i].clicked,
                            showings[i].time};
        g_array_append_val(freezer->impressions, shown);
    }
}

Dataset *dataset_freeze(const View *view) {
    Freezer freezer = {
        .view = view,
        .users = numbering_new(view_user_limit(view)),
        .nodes = numbering_new(view_node_limit(view)),
        .relations = numbering_new(view_relation_limit(view)),
        .likes = g_array_new(false, false, sizeof(Like)),
        .impressions = g_array_new(false, false, sizeof(Impression)),
    };
    number_nodes(&freezer);
    g_auto(Arena) arena = {0};
    for (Id user = 0; user < view_user_limit(view); user++) {
        freeze_user(&freezer, user, &arena);
        arena_reset(&arena);
    }

    Dataset *data = dataset_new(freezer.users.count, freezer.n_items, (Like *)freezer.likes->data,
                                freezer.likes->len, freeze_graph(&freezer));
    g_array_unref(freezer.likes);
    data->n_impressions = freezer.impressions->len;
    data->impressions = (Impression *)g_array_free(freezer.impressions, false);
    data->user_ids = numbering_finish(&freezer.users);
    data->node_ids = numbering_finish(&freezer.nodes);
    data->relation_ids = numbering_finish(&freezer.relations);
    data->recommendable = g_new(bool, (size_t)data->n_items + 1);
    for (Id item = 0; item < data->n_items; item++)
        data->recommendable[item] = view_recommendable(view, data->node_ids[item]);
    return data;
}

size_t dataset_bytes_needed(const View *view) {
    const Counts *counts = view_counts(view);
    size_t per_like = 2 * (2 * sizeof(Id) + sizeof(float) + sizeof(Time)) + sizeof(Like);
    size_t per_triple = sizeof(Triple) + 6 * sizeof(Edge);
    return counts->events * per_like + counts->triples * per_triple +
           counts->impressions * 3 * sizeof(Impression);
}
