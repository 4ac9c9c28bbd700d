// Lightweight knowledge graph convolution (Peng and Tong, 2023). Over the sampled neighbours e of
// v:
//
//     w(v,e) = softmax of u·r(v,e)
//     n_1(v) = Σ c·w(v,e)·e          n_h(v) = Σ c·w(v,e)·n_{h-1}(e)
//     score  = u·(v + α·Σ n_h(v))    for h = 1..H, with α = 1/(H+1)
//
// The score is linear in the nodes' vectors. So training and serving both take u·e first, and the
// hops then move numbers rather than vectors.
#include <float.h>
#include <math.h>

#include "core/learn/numbering.h"
#include "core/math/vector.h"
#include "core/models/embeddings.h"
#include "core/rank/dot_index.h"

typedef enum { SCALE_NONE, SCALE_SAMPLE, SCALE_DEGREES, SCALE_USER } Scale;

static const Option OPTIONS[] = {
    {"scale", OPTION_CHOICE, SCALE_NONE, 0, 0,
     "The factor c on a neighbour: 1, 1/neighbours, 1/sqrt(the degrees of both ends), or "
     "1/sqrt(the user's likes times the node's degree)",
     (const char *const[]){"none", "sample", "degrees", "user", NULL}},
    {0},
};

typedef struct {
    Embeddings embeddings;
    Scale scale;
    float *factors;    // c beside the sample, less the user's part
    const Rows *likes; // while training
} Net;

static float alpha(const Net *net) {
    return 1 / (float)(net->embeddings.hops + 1);
}

static float user_factor(const Net *net, size_t likes) {
    return net->scale == SCALE_USER ? 1 / sqrtf((float)MAX(likes, 1)) : 1;
}

static float edge_factor(const Net *net, const Graph *graph, Id node, Id neighbour) {
    switch (net->scale) {
    case SCALE_SAMPLE:
        return 1 / (float)net->embeddings.most_neighbours;
    case SCALE_DEGREES:
        return 1 / sqrtf((float)graph_degree(graph, node) * (float)graph_degree(graph, neighbour));
    case SCALE_USER:
        return 1 / sqrtf((float)graph_degree(graph, node));
    default:
        return 1;
    }
}

// ---- Training. A batch is scored as a grid, with a row for each node and a column for each user.

static void *create(const Lesson *lesson, Parameters *parameters, Plan *plan) {
    Net *net = g_new0(Net, 1);
    net->embeddings = embeddings_create(lesson, parameters, true);
    net->scale = (Scale)options_get(lesson->options, "scale");
    const Rows *sample = &net->embeddings.neighbours.nodes;
    net->factors = g_new(float, rows_total(sample) + 1);
    for (Id node = 0; node < sample->count; node++)
        for (uint32_t at = sample->start[node]; at < sample->start[node + 1]; at++)
            net->factors[at] = edge_factor(net, &lesson->train->graph, node, sample->ids[at]);

    options_settle(lesson->options, "negatives", 128);
    options_settle(lesson->options, "group", 8);
    plan->part = 32;
    plan->shared_negatives = options_get(lesson->options, "negatives") >= 16;
    return net;
}

static void destroy(void *context) {
    Net *net = context;
    neighbours_clear(&net->embeddings.neighbours);
    g_free(net->factors);
    g_free(net);
}

static void use(void *net, const Sampler *sampler) {
    ((Net *)net)->likes = &sampler->data->likes;
}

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

static void widen(Field *field, const Net *net, Arena *arena) {
    const Embeddings *embeddings = &net->embeddings;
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
                                  net->factors[at]};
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
static Field *field_new(const Net *net, const Batch *batch, uint32_t *cells, Arena *arena) {
    const Embeddings *embeddings = &net->embeddings;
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
    widen(field, net, arena);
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

static void penalise(const Net *net, Tensor *nodes, const Field *field, const Batch *batch,
                     const uint32_t *cells, Arena *arena) {
    float *shares = arena_alloc0(arena, field->within[0], grid_width(batch) * sizeof(float));
    for (size_t i = 0; i < batch->pairs; i++)
        shares[cells[i]] += batch->shares[i];
    for (size_t item = 0; item < field->within[0]; item++) {
        float share = 0;
#pragma omp simd reduction(+ : share)
        for (size_t run = 0; run < batch->targets.runs; run++)
            share += shares[item * grid_width(batch) + run];
        embeddings_penalise(&net->embeddings, nodes, field->nodes.ids[item], share);
    }
}

// Horner's rule, from the outermost hop inwards: u·v + α·hop(u·e + hop(u·e + ...)).
static Tensor *score_batch(const void *context, Tape *tape, const Batch *batch) {
    const Net *net = context;
    const Embeddings *embeddings = &net->embeddings;
    uint32_t *cells = arena_new(tape->arena, uint32_t, batch->pairs);
    const Field *field = field_new(net, batch, cells, tape->arena);
    Tensor *nodes = tape_table(tape, &embeddings->nodes);
    Tensor *relations = tape_table(tape, &embeddings->relations);
    Tensor *users = embeddings_users(embeddings, tape, batch, grid_width(batch));

    Tensor *dots =
        tape_cross(tape, tape_gather(tape, nodes, field->nodes.ids, field->nodes.count), users);
    Tensor *logits = tape_cross(
        tape, tape_gather(tape, relations, field->relations.ids, field->relations.count), users);
    Tensor *sum = dots;
    for (size_t hop = embeddings->hops; hop--;) {
        float *scales = arena_new0(tape->arena, float, users->rows);
        for (size_t run = 0; run < batch->targets.runs; run++)
            scales[run] = (hop ? 1 : alpha(net)) *
                          user_factor(net, rows_length(net->likes, batch->users[run]));
        sum = take_hop(
            tape,
            (Hop){.field = field, .dots = dots, .inner = sum, .logits = logits, .scales = scales},
            field->within[hop]);
    }
    penalise(net, nodes, field, batch, cells, tape->arena);
    return tape_cells(tape, sum, cells, batch->pairs);
}

// ---- Serving. With a typical user's attention, an item is one vector and the score a dot product.
// Another user's score differs from that by at most |u| · unusualness(u) · radius(item). So one
// scan finds the few items that could reach the top, and only those get their true score.

// exp(u·r) by relation, up to a common factor.
static float *appeals_of(const Embeddings *embeddings, const float *user, Arena *arena) {
    const Parameter *relations = &embeddings->relations;
    float *appeals = arena_new(arena, float, relations->rows);
    matrix_dots(relations->values, relations->rows, embeddings->size, user, appeals);
    if (relations->rows)
        vector_softmax(appeals, relations->rows);
    return appeals;
}

// Sets w(node, e) for each neighbour, and returns their number.
INLINE size_t attend(const Neighbours *sample, const float *appeals, Id node, float *weights) {
    size_t first = sample->nodes.start[node], count = rows_length(&sample->nodes, node);
    float total = FLT_TRUE_MIN;
    for (size_t i = 0; i < count; i++)
        total += weights[i] = appeals[neighbours_relation(sample, first + i)];
    for (size_t i = 0; i < count; i++)
        weights[i] /= total;
    return count;
}

// Each node with its neighbourhood, as the typical user sees it.
typedef struct {
    float *vectors; // [nodes][size]
    float *radii;   // [nodes]; NULL in the bare vectors
} Outlook;

// Attention only moves weight between relations, so it moves the sum by no more than the widest gap
// between two relations' means.
VECTORISED static float widest_gap(const Net *net, const float *inner, Id node, float *means) {
    const Neighbours *sample = &net->embeddings.neighbours;
    size_t size = net->embeddings.size, groups = 0, end = sample->nodes.start[node + 1];
    bool grouped[MAX_NEIGHBOURS] = {0};
    float widest = 0;
    for (size_t first = sample->nodes.start[node], lead = first; lead < end; lead++) {
        if (grouped[lead - first])
            continue;
        float *mean = memset(means + groups * size, 0, size * sizeof(float)), members = 0;
        for (size_t at = lead; at < end; at++) {
            if (neighbours_relation(sample, at) != neighbours_relation(sample, lead))
                continue;
            grouped[at - first] = true;
            vector_add(mean, net->factors[at], inner + sample->nodes.ids[at] * size, size);
            members++;
        }
        vector_scale(mean, 1 / members, size);
        for (const float *other = means; other < mean; other += size) {
            float square = 0;
#pragma omp simd reduction(+ : square)
            for (size_t i = 0; i < size; i++)
                square += (mean[i] - other[i]) * (mean[i] - other[i]);
            widest = MAX(widest, square);
        }
        groups++;
    }
    return sqrtf(widest);
}

VECTORISED static Outlook look_further(const Net *net, Outlook inner, const float *appeals,
                                       float scale, size_t nodes) {
    const Neighbours *sample = &net->embeddings.neighbours;
    size_t size = net->embeddings.size;
    Outlook outlook = {g_memdup2(net->embeddings.nodes.values, nodes * size * sizeof(float)),
                       g_new(float, nodes)};
    g_autofree float *means = g_malloc_n(MAX_NEIGHBOURS, size * sizeof(float));
    for (Id node = 0; node < nodes; node++) {
        float weights[MAX_NEIGHBOURS], beyond = 0;
        for (size_t i = 0, count = attend(sample, appeals, node, weights); i < count; i++) {
            size_t at = sample->nodes.start[node] + i, neighbour = sample->nodes.ids[at];
            vector_add(outlook.vectors + node * size, scale * net->factors[at] * weights[i],
                       inner.vectors + neighbour * size, size);
            if (inner.radii)
                beyond = MAX(beyond, net->factors[at] * inner.radii[neighbour]);
        }
        outlook.radii[node] = scale * (widest_gap(net, inner.vectors, node, means) + beyond);
    }
    return outlook;
}

static void outlook_clear(Outlook *outlook) {
    if (outlook->radii)
        g_free(outlook->vectors);
    g_free(outlook->radii);
}

// Of the items. `factor` is the typical user's part of c.
static Outlook outlook_new(const Net *net, const float *appeals, float factor) {
    const Embeddings *embeddings = &net->embeddings;
    Outlook outlook = {.vectors = embeddings->nodes.values};
    for (size_t hop = embeddings->hops; hop--;) {
        Outlook inner = outlook;
        outlook = look_further(net, inner, appeals, factor * (hop ? 1 : alpha(net)),
                               hop ? embeddings->nodes.rows : embeddings->n_items);
        outlook_clear(&inner);
    }
    return outlook;
}

static void freeze(void *context, const Dataset *learnt, Pool *pool G_GNUC_UNUSED, Arrays *arrays) {
    const Net *net = context;
    const Embeddings *embeddings = &net->embeddings;
    g_auto(Arena) arena = {0};
    const float *typical = embeddings_freeze(embeddings, learnt, arrays);
    arrays_add(arrays, "factors", ARRAY_FLOAT, rows_total(&embeddings->neighbours.nodes), 1,
               net->factors);
    Outlook items = outlook_new(net, appeals_of(embeddings, typical, &arena),
                                user_factor(net, rows_total(&learnt->likes) / learnt->n_users));
    arrays_add(arrays, "item_vectors", ARRAY_FLOAT, learnt->n_items, (uint32_t)embeddings->size,
               items.vectors);
    arrays_add(arrays, "radii", ARRAY_FLOAT, learnt->n_items, 1, items.radii);
    fold_in_freeze(learnt, embeddings->users.values, items.vectors, embeddings->size, arrays);
    outlook_clear(&items);
}

typedef struct {
    Net net;
    FoldIn fold;
    const float *typical_user, *items, *radii;
    DotIndex *index; // with the radii as its biases
} Scorer;

static void *open_scorer(const Setting *setting, Shelf *shelf) {
    Scorer scorer = {.net = {.embeddings = embeddings_open(setting, shelf, true),
                             .scale = (Scale)options_get(setting->options, "scale")}};
    if (shelf->failed)
        return NULL;
    const Embeddings *embeddings = &scorer.net.embeddings;
    uint32_t size = (uint32_t)embeddings->size, edges = rows_total(&embeddings->neighbours.nodes);
    scorer.net.factors = (float *)shelf_floats(shelf, "factors", edges, 1);
    scorer.typical_user = shelf_floats(shelf, "typical_user", 1, size);
    scorer.items = shelf_floats(shelf, "item_vectors", setting->n_items, size);
    scorer.radii = shelf_floats(shelf, "radii", setting->n_items, 1);
    scorer.fold = fold_in_open(setting, shelf, embeddings->users.values, scorer.items, size);
    if (shelf->failed)
        return NULL;
    scorer.index = dot_index_new(scorer.items, scorer.radii, setting->n_items, size);
    return g_memdup2(&scorer, sizeof scorer);
}

static void close_scorer(void *scorer) {
    dot_index_free(((Scorer *)scorer)->index);
    g_free(scorer);
}

typedef struct {
    const Scorer *scorer;
    Likes likes;
    const float *user, *appeals;
    float factor;
    Explainer *explainer; // made on first use
} Query;

static void *prepare(const void *context, const Taste *taste, Arena *arena) {
    const Scorer *scorer = context;
    const float *user = fold_in_vector(&scorer->fold, taste, arena);
    Query query = {.scorer = scorer,
                   .likes = taste->likes,
                   .user = user,
                   .appeals = appeals_of(&scorer->net.embeddings, user, arena),
                   .factor = user_factor(&scorer->net, taste->likes.count)};
    return arena_copy(arena, &query, 1, sizeof query);
}

// u·node + scale·Σ c·w·(the same for each neighbour, with one hop fewer)
VECTORISED static float worth(const Query *query, Id node, size_t hops, float scale) {
    const Net *net = &query->scorer->net;
    const Neighbours *sample = &net->embeddings.neighbours;
    const float *nodes = net->embeddings.nodes.values;
    size_t size = net->embeddings.size;
    float sum = 0, total = FLT_TRUE_MIN;
    for (size_t at = sample->nodes.start[node]; at < sample->nodes.start[node + 1]; at++) {
        Id neighbour = sample->nodes.ids[at];
        float appeal = query->appeals[neighbours_relation(sample, at)];
        total += appeal;
        sum += appeal * net->factors[at] *
               (hops > 1 ? worth(query, neighbour, hops - 1, 1)
                         : vector_dot(query->user, nodes + neighbour * size, size));
    }
    return vector_dot(query->user, nodes + node * size, size) +
           scale * query->factor * (sum / total);
}

static float score_of(const Query *query, Id item) {
    const Net *net = &query->scorer->net;
    return worth(query, item, net->embeddings.hops, alpha(net));
}

static void score(void *query, const Id *items, size_t count, float *scores,
                  Arena *arena G_GNUC_UNUSED) {
    for (size_t i = 0; i < count; i++)
        scores[i] = score_of(query, items[i]);
}

// The most weight that the user's attention can move away from the typical one's: tanh(s/4), where
// s is the spread over the relations of the difference of their logits.
static float unusualness(const Query *query, Arena *arena) {
    const Embeddings *embeddings = &query->scorer->net.embeddings;
    size_t size = embeddings->size, count = embeddings->relations.rows;
    float *difference = arena_copy(arena, query->user, size, sizeof(float));
    float *logits = arena_new(arena, float, count);
    vector_add(difference, -1, query->scorer->typical_user, size);
    matrix_dots(embeddings->relations.values, count, size, difference, logits);
    float lowest = count ? logits[0] : 0, highest = lowest;
    for (size_t i = 0; i < count; i++) {
        lowest = MIN(lowest, logits[i]);
        highest = MAX(highest, logits[i]);
    }
    return tanhf((highest - lowest) / 4);
}

typedef struct {
    const Query *query;
    Top *top;
    float reach, floor; // the index sees scores divided by `reach`
} Search;

static void visit(void *context, Id item) {
    static const float ROUNDING = 1e-4F; // the bound and the score add up in different orders
    Search *search = context;
    top_offer(search->top, item, score_of(search->query, item));
    float floor = search->top->floor;
    search->floor = (floor - ROUNDING * (1 + fabsf(floor))) / search->reach;
}

static void search(void *context, Top *top, Arena *arena) {
    const Query *query = context;
    const Scorer *scorer = query->scorer;
    size_t size = scorer->net.embeddings.size;
    float length = sqrtf(vector_dot(query->user, query->user, size));
    Search state = {query, top, fmaxf(length * unusualness(query, arena), 1e-3F), -INFINITY};
    if (scorer->net.scale == SCALE_USER) { // the bound does not cover a c that varies by user
        for (Id item = 0; item < scorer->net.embeddings.n_items; item++)
            visit(&state, item);
        return;
    }
    float *scaled = arena_copy(arena, query->user, size, sizeof(float));
    vector_scale(scaled, 1 / state.reach, size);
    dot_index_visit(scorer->index, scaled, &state.floor, visit, &state, arena);
}

// A neighbour's term of the score, through softplus so that it is positive.
static size_t explain(void *context, Id item, Reason *reasons, size_t most, Arena *arena) {
    Query *query = context;
    const Net *net = &query->scorer->net;
    const Embeddings *embeddings = &net->embeddings;
    if (!query->explainer)
        query->explainer = explainer_new(embeddings, query->likes, arena);
    float weights[MAX_NEIGHBOURS];
    size_t count = attend(&embeddings->neighbours, query->appeals, item, weights);
    for (size_t i = 0, at = embeddings->neighbours.nodes.start[item]; i < count; i++, at++) {
        Id node = embeddings->neighbours.nodes.ids[at];
        float term =
            embeddings->hops > 1
                ? worth(query, node, embeddings->hops - 1, 1)
                : vector_dot(query->user, embeddings->nodes.values + node * embeddings->size,
                             embeddings->size);
        weights[i] *= net->factors[at] * log1pf(fast_exp(term));
    }
    return explainer_reasons(query->explainer, item, weights, reasons, most);
}

static const float *item_vectors(const void *context, size_t *size) {
    const Scorer *scorer = context;
    *size = scorer->net.embeddings.size;
    return scorer->items;
}

static const Network NETWORK = {
    .create = create, .destroy = destroy, .use = use, .score = score_batch, .freeze = freeze};

const Model LIGHTKGCN_MODEL = {
    .name = "lightkgcn",
    .summary = "Lightweight graph convolution: an item is itself plus the neighbours that the user "
               "cares about",
    .options = {OPTIONS, EMBEDDING_OPTIONS, NETWORK_OPTIONS},
    .scores_cold_items = true,
    .network = &NETWORK,
    .bytes_needed = embeddings_bytes,
    NETWORK_LEARNING,
    .open = open_scorer,
    .close = close_scorer,
    .prepare = prepare,
    .score = score,
    .search = search,
    .explain = explain,
    .item_vectors = item_vectors,
};
