// Samples the paths that lead from a person to an item through likes and triples, for `kprn`.
//
// A path counts for the product of degree^-damping over the vertices between its ends, divided by
// the length of the history, so hubs count for little. Half paths grow from both ends and meet in
// the middle. Where a half would be too large it is thinned out, and what remains counts for more.
#pragma once

#include "core/base/arena.h"
#include "core/base/rng.h"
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

typedef struct {
    uint32_t length;
    Id vertices[MAX_PATH_NODES]; // from the person to the item
    Id links[MAX_PATH_NODES];    // from each vertex to the next; LINK_NONE at the item
    float weight;                // the count of all the paths that this one was sampled for
} Path;

// The halves that start at one person.
typedef struct Reach Reach;

// Paths leave the person through `likes` alone, and never through `without`, which may be NO_ID.
Reach *reach_new(const Web *web, Id user, Likes likes, Id without, Rng *rng, Arena *arena);

// Writes up to `most` different paths, drawn in proportion to their counts, and returns how many.
// Their weights add up to an unbiased estimate of the count of all paths. No path repeats a vertex,
// so none uses the person's own like of `item`. For an item that they do like, it is quicker to
// have made the reach without it.
size_t reach_sample(const Reach *reach, Id item, size_t most, Path *paths, Rng *rng, Arena *arena);

// How many users like the item, apart from this person.
uint32_t reach_other_fans(const Reach *reach, Id item);

// Adds an estimate of the count of paths to every item at once to counts[n_items].
void reach_spread(const Reach *reach, float *counts, Rng *rng, Arena *arena);
