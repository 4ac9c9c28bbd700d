#include "core/models/links/facts.h"

#include <math.h>

#include "core/math/vector.h"

// Each item's distinct neighbours, and itself.
static SparseMatrix neighbours_of_items(const Dataset *data) {
    const Graph *graph = &data->graph;
    SparseMatrix facts =
        sparse_matrix_new(data->n_items, (size_t)graph->start[data->n_items] + data->n_items);
    uint32_t total = 0;
    for (Id item = 0; item < data->n_items; item++) {
        const Edge *edges = graph_edges(graph, item);
        facts.rows.ids[total++] = item;
        for (uint32_t i = 0; i < graph_degree(graph, item); i++)
            if (i == 0 || edges[i].node != edges[i - 1].node)
                facts.rows.ids[total++] = edges[i].node;
        facts.rows.start[item + 1] = total;
    }
    return facts;
}

SparseMatrix facts_new(const Dataset *data) {
    SparseMatrix facts = neighbours_of_items(data);
    g_autofree uint32_t *holders = g_new0(uint32_t, data->graph.n_nodes + 1UL);
    for (uint32_t at = 0; at < rows_total(&facts.rows); at++)
        holders[facts.rows.ids[at]]++;

    uint32_t kept = 0, at = 0;
    for (Id item = 0; item < data->n_items; item++) {
        float *row = facts.values + kept;
        for (; at < facts.rows.start[item + 1]; at++) {
            Id node = facts.rows.ids[at];
            if (holders[node] < 2)
                continue;
            facts.rows.ids[kept] = node;
            facts.values[kept++] = log1pf((float)data->n_items / (float)holders[node]);
        }
        facts.rows.start[item + 1] = kept;
        size_t length = rows_length(&facts.rows, item);
        if (length)
            vector_scale(row, 1 / sqrtf(vector_dot(row, row, length)), length);
    }
    return facts;
}
