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

#include "core/math/vector.h"
#include "core/models/hops.h"
#include "core/rank/dot_index.h"

typedef enum { SCALE_NONE, SCALE_SAMPLE, SCALE_DEGREES, SCALE_USER } Scale;

static const Option OPTIONS[] = {
    {"scale", OPTION_CHOICE, SCALE_NONE, 0, 0,
     "The factor c on a neighbour: 1, 1/neighbours, 1/sqrt(the degrees of both ends), or "
     "1/sqrt(the user's likes times the node's degree)",
     (const char *const[]){"none", "sample", "degrees", "user", NULL}},
    {0},
};

static float edge_factor(Scale scale, const Graph *graph, size_t sampled, Id node, Id neighbour) {
    switch (scale) {
    case SCALE_SAMPLE:
        return 1 / (float)sampled;
    case SCALE_DEGREES:
        return 1 / sqrtf((float)graph_degree(graph, node) * (float)graph_degree(graph, neighbour));
    case SCALE_USER:
        return 1 / sqrtf((float)graph_degree(graph, node));
    default:
        return 1;
    }
}

static float user_factor(Scale scale, size_t likes) {
    return scale == SCALE_USER ? 1 / sqrtf((float)MAX(likes, 1)) : 1;
}

// ---- Training

typedef struct {
    Hops hops;
    Scale scale;
    const Rows *likes;
} Net;

static void *create(const Lesson *lesson, Parameters *parameters, Plan *plan) {
    Net net = {.hops.embeddings = embeddings_create(lesson, parameters, true),
               .scale = (Scale)options_get(lesson->options, "scale")};
    const Rows *sample = &net.hops.embeddings.neighbours.nodes;
    net.hops.factors = g_new(float, rows_total(sample) + 1);
    for (Id node = 0; node < sample->count; node++)
        for (uint32_t at = sample->start[node]; at < sample->start[node + 1]; at++)
            net.hops.factors[at] =
                edge_factor(net.scale, &lesson->train->graph, net.hops.embeddings.most_neighbours,
                            node, sample->ids[at]);

    plan->part = 16; // the grid also scores each user against the others' likes, so it is narrow
    plan->shared_negatives = options_settle(lesson->options, "negatives", 64) >= 16;
    return g_memdup2(&net, sizeof net);
}

static void destroy(void *context) {
    Net *net = context;
    neighbours_clear(&net->hops.embeddings.neighbours);
    g_free(net->hops.factors);
    g_free(net);
}

static void use(void *net, const Sampler *sampler) {
    ((Net *)net)->likes = &sampler->data->likes;
}

static Tensor *score_batch(const void *context, Tape *tape, const Batch *batch) {
    const Net *net = context;
    float *factors = arena_new(tape->arena, float, batch->targets.runs);
    for (size_t run = 0; run < batch->targets.runs; run++)
        factors[run] = user_factor(net->scale, rows_length(net->likes, batch->users[run]));
    return hops_score_batch(&net->hops, tape, batch, factors);
}

static void freeze(void *context, const Dataset *learnt, Pool *pool G_GNUC_UNUSED, Arrays *arrays) {
    const Net *net = context;
    const Embeddings *embeddings = &net->hops.embeddings;
    g_auto(Outlook) items =
        outlook_new(&net->hops, embeddings_freeze(embeddings, learnt, arrays),
                    user_factor(net->scale, rows_total(&learnt->likes) / learnt->n_users));
    arrays_add(arrays, "factors", ARRAY_FLOAT, rows_total(&embeddings->neighbours.nodes), 1,
               net->hops.factors);
    arrays_add(arrays, "item_vectors", ARRAY_FLOAT, learnt->n_items, (uint32_t)embeddings->size,
               items.vectors);
    arrays_add(arrays, "radii", ARRAY_FLOAT, learnt->n_items, 1, items.radii);
    fold_in_freeze(learnt, embeddings->users.values, items.vectors, embeddings->size, arrays);
}

// ---- Serving. One scan over the typical user's outlook finds the few items that could reach the
// top, and only those get their true score.

typedef struct {
    Hops hops;
    Scale scale;
    FoldIn fold;
    const float *typical_user, *items, *radii;
    DotIndex *index; // with the radii as its biases
} Scorer;

static void *open_scorer(const Setting *setting, Shelf *shelf) {
    Scorer scorer = {.hops.embeddings = embeddings_open(setting, shelf, true),
                     .scale = (Scale)options_get(setting->options, "scale")};
    if (shelf->failed)
        return NULL;
    const Embeddings *embeddings = &scorer.hops.embeddings;
    uint32_t size = (uint32_t)embeddings->size, edges = rows_total(&embeddings->neighbours.nodes);
    scorer.hops.factors = (float *)shelf_floats(shelf, "factors", edges, 1);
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
                   .appeals = hops_appeals(&scorer->hops, user, arena),
                   .factor = user_factor(scorer->scale, taste->likes.count)};
    return arena_copy(arena, &query, 1, sizeof query);
}

INLINE float liking(const Query *query, Id node) {
    const Embeddings *embeddings = &query->scorer->hops.embeddings;
    size_t size = embeddings->size;
    return vector_dot(query->user, embeddings->nodes.values + node * size, size);
}

// u·(n_1 + ... + n_depth) of a node. It recurses MAX_HOPS deep at the most.
VECTORISED static float surroundings(const Query *query, Id node, size_t depth) {
    const Hops *hops = &query->scorer->hops;
    const Neighbours *sample = &hops->embeddings.neighbours;
    float sum = 0, total = FLT_TRUE_MIN;
    for (size_t at = sample->nodes.start[node]; at < sample->nodes.start[node + 1]; at++) {
        Id neighbour = sample->nodes.ids[at];
        float appeal = query->appeals[neighbours_relation(sample, at)];
        float beyond = depth > 1 ? surroundings(query, neighbour, depth - 1) : 0;
        sum += appeal * hops->factors[at] * (liking(query, neighbour) + beyond);
        total += appeal;
    }
    return query->factor * (sum / total);
}

VECTORISED static float score_of(const Query *query, Id item) {
    const Hops *hops = &query->scorer->hops;
    return liking(query, item) +
           hops_alpha(hops) * surroundings(query, item, hops->embeddings.hops);
}

static void score(void *query, const Id *items, size_t count, float *scores,
                  Arena *arena G_GNUC_UNUSED) {
    for (size_t i = 0; i < count; i++)
        scores[i] = score_of(query, items[i]);
}

// A bound and a score add up in different orders.
static float rounding_of(float score) {
    return 1e-4F * (1 + fabsf(score));
}

// The bound does not cover a c that varies by user.
static bool is_bounded(const Scorer *scorer) {
    return scorer->scale != SCALE_USER;
}

VECTORISED static void bound(void *context, const Id *items, size_t count, float *ceilings,
                             Arena *arena) {
    const Query *query = context;
    const Scorer *scorer = query->scorer;
    size_t size = scorer->hops.embeddings.size;
    float reach = hops_reach(&scorer->hops, query->user, scorer->typical_user, arena);
    for (size_t i = 0; i < count; i++) {
        float ceiling = vector_dot(query->user, scorer->items + items[i] * size, size) +
                        reach * scorer->radii[items[i]];
        ceilings[i] = is_bounded(scorer) ? ceiling + rounding_of(ceiling) : INFINITY;
    }
}

typedef struct {
    const Query *query;
    Top *top;
    float reach, floor; // the index sees scores divided by `reach`
} Search;

static void visit(void *context, Id item) {
    Search *search = context;
    if (!mask_allows(search->top->mask, item))
        return;
    float score = score_of(search->query, item);
    if (score < search->top->floor)
        return;
    top_insert_allowed(search->top, item, score);
    float floor = search->top->floor;
    search->floor = (floor - rounding_of(floor)) / search->reach;
}

static void search(void *context, Top *top, Arena *arena) {
    const Query *query = context;
    const Scorer *scorer = query->scorer;
    float reach = hops_reach(&scorer->hops, query->user, scorer->typical_user, arena);
    Search state = {query, top, fmaxf(reach, 1e-3F), -INFINITY};
    if (!is_bounded(scorer)) {
        for (Id item = 0; item < scorer->hops.embeddings.n_items; item++)
            visit(&state, item);
        return;
    }
    float *scaled = arena_copy(arena, query->user, scorer->hops.embeddings.size, sizeof(float));
    vector_scale(scaled, 1 / state.reach, scorer->hops.embeddings.size);
    dot_index_visit(scorer->index, scaled, &state.floor, visit, &state, arena);
}

// A neighbour's term of the score, through softplus so that it is positive.
static size_t explain(void *context, Id item, Reason *reasons, size_t most, Arena *arena) {
    Query *query = context;
    const Hops *hops = &query->scorer->hops;
    const Rows *sample = &hops->embeddings.neighbours.nodes;
    if (!query->explainer)
        query->explainer = explainer_new(&hops->embeddings, query->likes, arena);
    float weights[MAX_NEIGHBOURS];
    size_t count = hops_attend(hops, query->appeals, item, weights), depth = hops->embeddings.hops;
    for (size_t i = 0, at = sample->start[item]; i < count; i++, at++) {
        float beyond = depth > 1 ? surroundings(query, sample->ids[at], depth - 1) : 0;
        weights[i] *=
            hops->factors[at] * logf(1 + fast_exp(liking(query, sample->ids[at]) + beyond));
    }
    return explainer_reasons(query->explainer, item, weights, reasons, most);
}

static const float *item_vectors(const void *context, size_t *size) {
    const Scorer *scorer = context;
    *size = scorer->hops.embeddings.size;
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
    .scores_cheaply = true,
    .network = &NETWORK,
    .bytes_needed = embeddings_bytes,
    NETWORK_LEARNING,
    .open = open_scorer,
    .close = close_scorer,
    .prepare = prepare,
    .score = score,
    .search = search,
    .ceilings = bound,
    .explain = explain,
    .item_vectors = item_vectors,
};
