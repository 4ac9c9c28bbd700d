#include "core/models/mtfe/hops.h"

#include "core/learn/sampling.h"

// Lists the sampled neighbours of `from` that `visitor` has not reached yet. Returns how many.
static size_t step_out(const Rows *neighbours, const Id *from, size_t count, Id visitor,
                       Id *visitors, Id *found) {
    size_t n_found = 0;
    for (size_t f = 0; f < count; f++) {
        for (uint32_t n = 0; n < rows_length(neighbours, from[f]); n++) {
            Id node = rows_at(neighbours, from[f])[n];
            if (visitors[node] != visitor)
                found[n_found++] = node;
            visitors[node] = visitor;
        }
    }
    return n_found;
}

Rows hops_sample(const Dataset *data, size_t depth, uint32_t width, uint64_t seed) {
    size_t count = data->n_items * depth;
    Rows hops = {(uint32_t)count, g_new0(uint32_t, count + 1), g_new(Id, (count * width) + 1)};
    if (width == 0)
        return hops;
    Neighbours neighbours = neighbours_sample(data, width, seed);
    g_autofree Id *visitors = g_new0(Id, data->graph.n_nodes); // one more than the last item there
    g_autofree Id *found = g_new(Id, (size_t)width * width);
    Rng rng = rng_new(seed, 0);
    for (Id item = 0, row = 0; item < data->n_items; item++) {
        visitors[item] = item + 1;
        const Id *from = &item;
        size_t kept = 1;
        for (size_t l = 0; l < depth; l++, row++) {
            size_t n_found = step_out(&neighbours.nodes, from, kept, item + 1, visitors, found);
            rng_shuffle(&rng, found, n_found);
            kept = MIN(n_found, width);
            from = memcpy(hops.ids + hops.start[row], found, kept * sizeof *found);
            hops.start[row + 1] = hops.start[row] + (uint32_t)kept;
        }
    }
    neighbours_clear(&neighbours);
    return hops;
}
