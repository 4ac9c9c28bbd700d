// The graph's edges, kept at both of their ends. Added one at a time, each end would miss the cache
// several times and outgrow its block again and again. So new edges wait in a list, and many of
// them are sorted by node first.
#include "core/base/pages.h"
#include "core/data/live/draft.h"

static Edge forward(Triple triple) {
    return (Edge){triple.tail, triple.relation, false};
}

static Edge backward(Triple triple) {
    return (Edge){triple.head, triple.relation, true};
}

static void add_ends(Draft *draft, Id node, const Edge *edges, size_t count) {
    EdgeSet *set = table_put(draft->view.catalogue.edges, &draft->edit, node);
    if (!set->degree)
        g_array_append_val(draft->unsettled, node);
    edge_set_add_all(set, &draft->edit, edges, count);
}

static void remove_end(Draft *draft, Id node, Edge edge) {
    EdgeSet *set = table_put(draft->view.catalogue.edges, &draft->edit, node);
    edge_set_remove(set, &draft->edit, edge);
    if (!set->degree)
        g_array_append_val(draft->unsettled, node);
}

static void link_singly(Draft *draft, const Triple *triples, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Edge ends[] = {forward(triples[i]), backward(triples[i])};
        add_ends(draft, triples[i].head, &ends[0], 1);
        add_ends(draft, triples[i].tail, &ends[1], 1);
    }
}

// A counting sort. Counts go two places up, so that filling moves each start into its place.
static void link_by_node(Draft *draft, const Triple *triples, size_t count) {
    size_t n_nodes = view_node_limit(&draft->view);
    uint32_t *start = pages_new(n_nodes + 2, sizeof *start);
    Edge *ends = pages_new(2 * count, sizeof *ends);
    for (size_t i = 0; i < count; i++) {
        start[triples[i].head + 2]++;
        start[triples[i].tail + 2]++;
    }
    for (Id node = 0; node < n_nodes; node++)
        start[node + 2] += start[node + 1];
    for (size_t i = 0; i < count; i++) {
        ends[start[triples[i].head + 1]++] = forward(triples[i]);
        ends[start[triples[i].tail + 1]++] = backward(triples[i]);
    }
    for (Id node = 0; node < n_nodes; node++)
        if (start[node] < start[node + 1])
            add_ends(draft, node, ends + start[node], start[node + 1] - start[node]);
    pages_free(ends);
    pages_free(start);
}

void draft_link(Draft *draft) {
    gsize count;
    g_autofree Triple *triples = g_array_steal(draft->new_edges, &count);
    bool worth_a_pass = count > view_node_limit(&draft->view) / 16;
    (worth_a_pass ? link_by_node : link_singly)(draft, triples, count);
}

void draft_set_edge(Draft *draft, Triple triple, bool present) {
    draft->view.catalogue.n_triples += present ? 1 : UINT64_MAX;
    if (triple.head == triple.tail)
        return;
    if (present) {
        g_array_append_val(draft->new_edges, triple);
        return;
    }
    draft_link(draft);
    remove_end(draft, triple.head, forward(triple));
    remove_end(draft, triple.tail, backward(triple));
}
