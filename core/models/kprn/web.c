#include "core/models/kprn/web.h"

#include <glib.h>
#include <math.h>

Web web_new(Rows likes, Rows fans, Graph graph, uint32_t path_nodes, float damping) {
    size_t n_vertices = (size_t)graph.n_nodes + likes.count;
    Web web = {likes, fans, graph, path_nodes, g_new(float, n_vertices)};
    for (Id vertex = 0; vertex < n_vertices; vertex++)
        web.damping[vertex] = powf((float)MAX(web_around(&web, vertex).count, 1), -damping);
    return web;
}

void web_clear(Web *web) {
    g_clear_pointer(&web->damping, g_free);
}
