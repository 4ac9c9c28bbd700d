// The graph that the paths of `kprn` run through.
//
// A path counts for the product of degree^-damping over the vertices between its ends, divided by
// the length of the history, so hubs count for little.
#pragma once

#include "core/data/graph.h"
#include "core/data/rows.h"

enum { MAX_PATH_NODES = 6 };

// A link says how one vertex leads to the next. Relation r of the graph is link
// LINK_TRIPLE + 2r when read forwards, and the one after it when read backwards.
enum { LINK_NONE, LINK_LIKES, LINK_LIKED_BY, LINK_TRIPLE };

// Likes and triples as one graph. Its vertices are the graph's nodes, then the users, then one
// that stands for a stranger. It borrows the likes, the fans and the graph.
typedef struct {
    Rows likes, fans;
    Graph graph;
    uint32_t path_nodes; // the most in a path, from 4 to MAX_PATH_NODES
    float *damping;      // by vertex
} Web;

Web web_new(Rows likes, Rows fans, Graph graph, uint32_t path_nodes, float damping);
void web_clear(Web *web);

// `user` is NO_ID for a stranger.
static inline Id web_user_vertex(const Web *web, Id user) {
    return web->graph.n_nodes + (user == NO_ID ? web->likes.count : user);
}

// A vertex's neighbours: users or items through likes, then nodes through triples.
typedef struct {
    uint32_t n_liked, count;
    const Id *liked;
    Id liked_offset, liked_link;
    const Edge *edges;
} Around;

static inline Around web_around(const Web *web, Id vertex) {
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

typedef struct {
    Id vertex, link;
} Neighbour;

static inline Neighbour around_at(const Around *all, uint32_t place) {
    if (place < all->n_liked)
        return (Neighbour){.vertex = all->liked[place] + all->liked_offset,
                           .link = all->liked_link};
    Edge edge = all->edges[place - all->n_liked];
    return (Neighbour){.vertex = edge.node,
                       .link = LINK_TRIPLE + 2 * edge.relation + edge.backward};
}

static inline Id link_reversed(Id link) {
    if (link < LINK_TRIPLE)
        return link == LINK_LIKES ? LINK_LIKED_BY : LINK_LIKES;
    return LINK_TRIPLE + ((link - LINK_TRIPLE) ^ 1);
}
