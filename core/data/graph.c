#include "core/data/graph.h"

#include <glib.h>
#include <stdlib.h>

static int compare_edges(const void *left, const void *right) {
    const Edge *a = left, *b = right;
    if (a->node != b->node)
        return a->node < b->node ? -1 : 1;
    if (a->relation != b->relation)
        return a->relation < b->relation ? -1 : 1;
    return (int)a->backward - (int)b->backward;
}

// Sorts each node's edges, and closes the gaps that repeats and self-loops leave.
static void tidy(Graph *graph) {
    uint32_t kept = 0;
    for (Id node = 0; node < graph->n_nodes; node++) {
        Edge *edges = graph->edges + graph->start[node];
        uint32_t degree = graph_degree(graph, node);
        qsort(edges, degree, sizeof *edges, compare_edges);
        graph->start[node] = kept;
        for (uint32_t i = 0; i < degree; i++) {
            bool repeat =
                kept > graph->start[node] && compare_edges(&graph->edges[kept - 1], &edges[i]) == 0;
            if (!repeat && edges[i].node != node)
                graph->edges[kept++] = edges[i];
        }
    }
    graph->start[graph->n_nodes] = kept;
}

Graph graph_new(uint32_t n_nodes, uint32_t n_relations, const Triple *triples, size_t count) {
    uint32_t *start = g_new0(uint32_t, (size_t)n_nodes + 2);
    for (size_t i = 0; i < count; i++) {
        start[triples[i].head + 2]++;
        start[triples[i].tail + 2]++;
    }
    for (Id node = 0; node < n_nodes; node++)
        start[node + 2] += start[node + 1];

    Edge *edges = g_new(Edge, 2 * count + 1);
    for (size_t i = 0; i < count; i++) {
        Triple triple = triples[i];
        edges[start[triple.head + 1]++] = (Edge){triple.tail, triple.relation, false};
        edges[start[triple.tail + 1]++] = (Edge){triple.head, triple.relation, true};
    }
    Graph graph = {n_nodes, n_relations, start, edges};
    tidy(&graph);
    return graph;
}

void graph_clear(Graph *graph) {
    g_free(graph->start);
    g_free(graph->edges);
    *graph = (Graph){0};
}
