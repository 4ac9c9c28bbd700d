// The knowledge graph as training sees it: fixed, in dense ids, readable from both ends.
#pragma once

#include "core/base/types.h"

typedef struct {
    Id head, relation, tail;
} Triple;

typedef struct {
    uint32_t n_nodes, n_relations;
    uint32_t *start; // [n_nodes + 1]
    Edge *edges;     // each node's are sorted by the other end, then by relation
} Graph;

// Repeats count once, and self-loops are dropped.
Graph graph_new(uint32_t n_nodes, uint32_t n_relations, const Triple *triples, size_t count);
void graph_clear(Graph *graph);

static inline const Edge *graph_edges(const Graph *graph, Id node) {
    return graph->edges + graph->start[node];
}

static inline uint32_t graph_degree(const Graph *graph, Id node) {
    return graph->start[node + 1] - graph->start[node];
}

static inline bool graph_is_empty(const Graph *graph) {
    return graph->start[graph->n_nodes] == 0;
}
