// A batch is scored as a grid, with a row for each node that it reaches and a column for each user.
// One matrix product fills it with u·e, and a hop is then arithmetic along rows.
#include <float.h>

#include "core/learn/numbering.h"
#include "core/math/vector.h"
#include "core/models/hops.h"

// The nodes that a batch reaches, numbered so that those within h hops of its items come first.
typedef struct {
    Numbering nodes, relations;
    size_t within[MAX_HOPS + 1];
    uint32_t *start; // by node number, into `edges`
    struct Link {
        uint32_t node, relation; // numbers
        float factor;
    } * edges;
} Field;

static void widen(Field *field, const Hops *hops, Arena *arena) {
    const Embeddings *embeddings = &hops->embeddings;
    const Neighbours *sample = &embeddings->neighbours;
    field->within[0] = field->nodes.count;
    size_t node = 0, count = 0;
    for (size_t hop = 0; hop < embeddings->hops; hop++) {
        size_t room = field->within[hop] * embeddings->most_neighbours;
        struct Link *edges = arena_new(arena, struct Link, room);
        field->edges = count ? memcpy(edges, field->edges, count * sizeof *edges) : edges;
        for (; node < field->within[hop]; node++) {
            Id id = field->nodes.ids[node];
            field->start[node] = (uint32_t)count;
            for (uint32_t at = sample->nodes.start[id]; at < sample->nodes.start[id + 1]; at++)
                edges[count++] =
                    (struct Link){numbering_add(&field->nodes, sample->nodes.ids[at]),
                                  numbering_add(&field->relations, neighbours_relation(sample, at)),
                                  hops->factors[at]};
        }
        field->start[node] = (uint32_t)count;
        field->within[hop + 1] = field->nodes.count;
    }
}

// The grid's rows are padded to whole vectors.
static size_t grid_width(const Batch *batch) {
    return (batch->targets.runs + LANES - 1) / LANES * LANES;
}

// Sets cells[pair] to the pair's place in the grid.
static Field *field_new(const Hops *hops, const Batch *batch, uint32_t *cells, Arena *arena) {
    const Embeddings *embeddings = &hops->embeddings;
    Numbering items = numbering_new(MIN(batch->pairs, embeddings->n_items), arena);
    for (size_t i = 0; i < batch->pairs; i++)
        cells[i] =
            numbering_add(&items, batch->items[i]) * (uint32_t)grid_width(batch) + batch->runs[i];
    size_t most = items.count;
    for (size_t hop = 0; hop < embeddings->hops; hop++)
        most = MIN(most * (1 + embeddings->most_neighbours), embeddings->nodes.rows);

    Field *field = arena_new0(arena, Field, 1);
    field->nodes = numbering_new(most, arena);
    field->relations = numbering_new(embeddings->relations.rows, arena);
    field->start = arena_new(arena, uint32_t, most + 1);
    for (size_t i = 0; i < items.count; i++)
        numbering_add(&field->nodes, items.ids[i]);
    widen(field, hops, arena);
    return field;
}

// out(v) = dots(v) + scale·Σ c·w(v,e)·inner(e), where w is the softmax of logits(r).
typedef struct {
    const Field *field;
    const Tensor *dots, *inner, *logits;
    const float *scales; // by user
    Tensor *out;
    float *appeals;       // exp(logits)
    float *means, *norms; // beside `out`: Σ c·w·inner, and 1/Σ exp(logits)
} Hop;

VECTORISED static void hop_backward(Tape *tape, const void *operands) {
    const Hop *hop = operands;
    const Field *field = hop->field;
    size_t users = hop->out->columns;
    float *slope = arena_new(tape->arena, float, users);
    vector_add(hop->dots->grads, 1, hop->out->grads, tensor_size(hop->out));
    for (size_t node = 0; node < hop->out->rows; node++) {
        const float *means = hop->means + node * users, *norms = hop->norms + node * users;
#pragma omp simd
        for (size_t u = 0; u < users; u++)
            slope[u] = tensor_grad(hop->out, node)[u] * hop->scales[u] * norms[u];
        for (size_t at = field->start[node]; at < field->start[node + 1]; at++) {
            struct Link edge = field->edges[at];
            const float *appeals = hop->appeals + edge.relation * users;
            const float *inner = tensor_row(hop->inner, edge.node);
            float *by_inner = tensor_grad(hop->inner, edge.node);
            float *by_logit = tensor_grad(hop->logits, edge.relation);
#pragma omp simd
            for (size_t u = 0; u < users; u++) {
                by_inner[u] += slope[u] * appeals[u] * edge.factor;
                by_logit[u] += slope[u] * appeals[u] * (edge.factor * inner[u] - means[u]);
            }
        }
    }
}

VECTORISED static Tensor *take_hop(Tape *tape, Hop hop, size_t nodes) {
    size_t users = hop.dots->columns;
    hop.out = tape_tensor(tape, nodes, users);
    hop.appeals = arena_new(tape->arena, float, tensor_size(hop.logits));
    hop.means = arena_new0(tape->arena, float, tensor_size(hop.out));
    hop.norms = arena_new0(tape->arena, float, tensor_size(hop.out));
    for (size_t i = 0; i < tensor_size(hop.logits); i++)
        hop.appeals[i] = fast_exp(hop.logits->values[i]);
    for (size_t node = 0; node < nodes; node++) {
        float *means = hop.means + node * users, *norms = hop.norms + node * users;
        for (size_t at = hop.field->start[node]; at < hop.field->start[node + 1]; at++) {
            struct Link edge = hop.field->edges[at];
            const float *appeals = hop.appeals + edge.relation * users;
            const float *inner = tensor_row(hop.inner, edge.node);
#pragma omp simd
            for (size_t u = 0; u < users; u++) {
                means[u] += edge.factor * appeals[u] * inner[u];
                norms[u] += appeals[u];
            }
        }
        const float *dots = tensor_row(hop.dots, node);
        float *out = tensor_row(hop.out, node);
#pragma omp simd
        for (size_t u = 0; u < users; u++) {
            norms[u] = 1 / MAX(norms[u], FLT_MIN);
            means[u] *= norms[u];
            out[u] = dots[u] + hop.scales[u] * means[u];
        }
    }
    tape_record(tape, hop_backward, &hop, sizeof hop);
    return hop.out;
}

static void penalise(const Hops *hops, Tensor *nodes, const Field *field, const Batch *batch,
                     const uint32_t *cells, Arena *arena) {
    float *shares = arena_alloc0(arena, field->within[0], grid_width(batch) * sizeof(float));
    for (size_t i = 0; i < batch->pairs; i++)
        shares[cells[i]] += batch->shares[i];
    for (size_t item = 0; item < field->within[0]; item++) {
        float share = 0;
#pragma omp simd reduction(+ : share)
        for (size_t run = 0; run < batch->targets.runs; run++)
            share += shares[item * grid_width(batch) + run];
        embeddings_penalise(&hops->embeddings, nodes, field->nodes.ids[item], share);
    }
}

// Horner's rule, from the outermost hop inwards: u·v + α·hop(u·e + hop(u·e + ...)).
Tensor *hops_score_batch(const Hops *hops, Tape *tape, const Batch *batch,
                         const float *user_factors) {
    const Embeddings *embeddings = &hops->embeddings;
    uint32_t *cells = arena_new(tape->arena, uint32_t, batch->pairs);
    const Field *field = field_new(hops, batch, cells, tape->arena);
    Tensor *nodes = tape_table(tape, &embeddings->nodes);
    Tensor *relations = tape_table(tape, &embeddings->relations);
    Tensor *users = embeddings_users(embeddings, tape, batch, grid_width(batch));

    Tensor *dots =
        tape_cross_rows(tape, (Picks){nodes, field->nodes.ids}, field->nodes.count, users);
    Tensor *logits = tape_cross_rows(tape, (Picks){relations, field->relations.ids},
                                     field->relations.count, users);
    Tensor *sum = dots;
    for (size_t hop = embeddings->hops; hop--;) {
        float *scales = arena_new0(tape->arena, float, users->rows);
        for (size_t run = 0; run < batch->targets.runs; run++)
            scales[run] = (hop ? 1 : hops_alpha(hops)) * user_factors[run];
        sum = take_hop(
            tape,
            (Hop){.field = field, .dots = dots, .inner = sum, .logits = logits, .scales = scales},
            field->within[hop]);
    }
    penalise(hops, nodes, field, batch, cells, tape->arena);
    return tape_cells(tape, sum, cells, batch->pairs);
}
