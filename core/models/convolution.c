#include "core/models/convolution.h"

#include <math.h>

#include "core/math/vector.h"
#include "core/models/choose.h"
#include "core/rank/dot_index.h"

// The leaves of the trees that are computed together, so that they stay in the cache.
enum { LEAVES_AT_ONCE = 1024 };

const char *const AGGREGATOR_NAMES[] = {"sum", "concat", "neighbours", NULL};

// A square matrix starts as the identity, which makes the model its own lightweight cousin.
static Parameter supply_layer(const Convolution *net, Supply supply, const char *role, size_t layer,
                              bool square) {
    g_autofree char *name = g_strdup_printf("%s_%zu", role, layer);
    uint32_t size = (uint32_t)net->embeddings.size;
    Parameter parameter =
        supply_parameter(supply, (Parameter){name, square ? size : 1, size, .pace = net->pace});
    for (size_t i = 0; supply.fresh && square && i < size; i++)
        parameter.values[i * size + i] = 1;
    return parameter;
}

static Convolution supply_net(const Variant *variant, Embeddings embeddings, Supply supply,
                              const Options *options) {
    Convolution net = {variant, embeddings, .pace = (float)options_get(options, "layer_pace"),
                       .aggregator = (Aggregator)options_get(options, "aggregator")};
    for (size_t layer = 0; layer < embeddings.hops; layer++) {
        net.weights[layer] = supply_layer(&net, supply, "weights", layer, true);
        net.biases[layer] = supply_layer(&net, supply, "bias", layer, false);
        if (net.aggregator == AGGREGATE_CONCAT)
            net.self_weights[layer] = supply_layer(&net, supply, "self_weights", layer, true);
    }
    if (variant->supply)
        variant->supply(&net, supply, options);
    return net;
}

static size_t trees_at_once(const Embeddings *embeddings) {
    return (size_t)ceil(LEAVES_AT_ONCE /
                        pow((double)embeddings->most_neighbours, (double)embeddings->hops));
}

// The sampled edges out of the nodes of `parents`. Those of parent i start at (*start)[i].
static Level branch(const Neighbours *sample, Level parents, uint32_t **start, Arena *arena) {
    *start = arena_new(arena, uint32_t, parents.count + 1);
    (*start)[0] = 0;
    for (size_t i = 0; i < parents.count; i++)
        (*start)[i + 1] = (*start)[i] + rows_length(&sample->nodes, parents.nodes[i]);
    size_t count = (*start)[parents.count];
    Id *runs = arena_new(arena, Id, count), *nodes = arena_new(arena, Id, count);
    Id *relations = arena_new(arena, Id, count);
    for (size_t i = 0, edge = 0; i < parents.count; i++) {
        for (size_t at = sample->nodes.start[parents.nodes[i]]; edge < (*start)[i + 1]; at++) {
            runs[edge] = parents.runs[i];
            nodes[edge] = sample->nodes.ids[at];
            relations[edge++] = neighbours_relation(sample, at);
        }
    }
    return (Level){count, runs, nodes, relations};
}

typedef struct {
    Level level;
    uint32_t *start;
    Tensor *attention;
} Branches;

static Branches attend(const Convolution *net, Tape *tape, Tensor *users, Level parents) {
    Branches branches;
    branches.level = branch(&net->embeddings.neighbours, parents, &branches.start, tape->arena);
    Tensor *logits = net->variant->attend(net, tape, users, &branches.level);
    branches.attention = tape_softmax(tape, logits, branches.start, parents.count);
    return branches;
}

// One layer before its activation, on the level at x[0] and tree[0], from the one below it.
static Tensor *aggregate(const Convolution *net, Tape *tape, size_t layer, const Picks *x,
                         const Branches *tree) {
    size_t count = tree[0].level.count;
    Picks base = net->aggregator == AGGREGATE_SUM ? x[0] : (Picks){0};
    Tensor *sum = tape_mix(tape, base, x[1], tree[1].attention, tree[1].start, count);
    Tensor *out = tape_linear(tape, sum, tape_parameter(tape, &net->weights[layer]),
                              tape_parameter(tape, &net->biases[layer]));
    if (net->aggregator != AGGREGATE_CONCAT)
        return out;
    Tensor *self = tape_gather(tape, x[0].from, x[0].ids, count);
    return tape_add(tape, out, 1,
                    tape_linear(tape, self, tape_parameter(tape, &net->self_weights[layer]), NULL));
}

// The x of each root, [roots.count][size].
static Tensor *convolve(const Convolution *net, Tape *tape, Tensor *users, Level roots) {
    size_t hops = net->embeddings.hops;
    Tensor *nodes = tape_table(tape, &net->embeddings.nodes);
    Branches tree[MAX_HOPS + 1] = {{.level = roots}};
    Picks x[MAX_HOPS + 1] = {{nodes, roots.nodes}};
    for (size_t depth = 1; depth <= hops; depth++) {
        tree[depth] = attend(net, tape, users, tree[depth - 1].level);
        x[depth] = (Picks){nodes, tree[depth].level.nodes};
    }
    // Each layer leaves the tree one level shorter.
    for (size_t layer = 0; layer < hops; layer++) {
        for (size_t depth = 0; depth + layer < hops; depth++) {
            Tensor *out = aggregate(net, tape, layer, x + depth, tree + depth);
            x[depth] =
                (Picks){layer + 1 < hops ? tape_relu(tape, out) : tape_tanh(tape, out), NULL};
        }
    }
    return x[0].from;
}

static Picks encode(const Convolution *net, Tape *tape, Tensor *users, const Id *runs, Tensor *x) {
    if (!net->variant->encode)
        return (Picks){users, runs};
    return (Picks){net->variant->encode(net, tape, users, runs, x), NULL};
}

static Tensor *score_pairs(const Convolution *net, Tape *tape, Tensor *users, Level pairs) {
    Tensor *x = convolve(net, tape, users, pairs);
    return tape_dots(tape, encode(net, tape, users, pairs.runs, x), (Picks){x, NULL}, pairs.count);
}

// The pairs of one user with these items.
static Level pairs_with(const Id *items, size_t count, Arena *arena) {
    return (Level){.count = count, .runs = arena_new0(arena, Id, count), .nodes = items};
}

// ---- Training

void *convolution_create(const Variant *variant, const Lesson *lesson, Parameters *parameters,
                         Plan *plan) {
    Embeddings embeddings = embeddings_create(lesson, parameters, variant->uses_relations);
    Convolution net =
        supply_net(variant, embeddings, (Supply){.fresh = parameters}, lesson->options);
    double pairs =
        options_settle(lesson->options, "negatives", 32) + options_get(lesson->options, "group");
    plan->part = (size_t)ceil((double)trees_at_once(&embeddings) / pairs);
    return g_memdup2(&net, sizeof net);
}

void convolution_destroy(void *context) {
    neighbours_clear(&((Convolution *)context)->embeddings.neighbours);
    g_free(context);
}

Tensor *convolution_score_batch(const void *context, Tape *tape, const Batch *batch) {
    const Convolution *net = context;
    Tensor *nodes = tape_table(tape, &net->embeddings.nodes);
    for (size_t i = 0; i < batch->pairs; i++)
        embeddings_penalise(&net->embeddings, nodes, batch->items[i], batch->shares[i]);
    return score_pairs(net, tape,
                       embeddings_users(&net->embeddings, tape, batch, batch->targets.runs),
                       (Level){.count = batch->pairs, .runs = batch->runs, .nodes = batch->items});
}

typedef struct {
    const Convolution *net;
    const float *user;
    float *vectors; // [n_items][size]
} Survey;

static void survey_items(void *context, size_t part, Arena *scratch) {
    const Survey *survey = context;
    const Embeddings *embeddings = &survey->net->embeddings;
    size_t first = part * trees_at_once(embeddings), size = embeddings->size;
    size_t count = MIN(trees_at_once(embeddings), embeddings->n_items - first);
    Id *items = arena_new(scratch, Id, count);
    for (size_t i = 0; i < count; i++)
        items[i] = (Id)(first + i);
    Tape tape = {.arena = scratch};
    Tensor *x = convolve(survey->net, &tape, tape_constant(&tape, survey->user, 1, size),
                         pairs_with(items, count, scratch));
    memcpy(survey->vectors + first * size, x->values, tensor_size(x) * sizeof(float));
}

void convolution_freeze(void *context, const Dataset *learnt, Pool *pool, Arrays *arrays) {
    const Convolution *net = context;
    const Embeddings *embeddings = &net->embeddings;
    Array *vectors = arrays_add(arrays, "item_vectors", ARRAY_FLOAT, learnt->n_items,
                                (uint32_t)embeddings->size, NULL);
    Survey survey = {net, embeddings_freeze(embeddings, learnt, arrays), vectors->values};
    size_t at_once = trees_at_once(embeddings);
    pool_run(pool, (learnt->n_items + at_once - 1) / at_once, survey_items, &survey);
    fold_in_freeze(learnt, embeddings->users.values, survey.vectors, embeddings->size, arrays);
}

// ---- Serving

typedef struct {
    Convolution net;
    FoldIn fold;
    const float *items; // the x that a typical user gives each item
    DotIndex *index;
    size_t shortlist;
} Scorer;

void *convolution_open(const Variant *variant, const Setting *setting, Shelf *shelf) {
    Embeddings embeddings = embeddings_open(setting, shelf, variant->uses_relations);
    Scorer scorer = {
        .net = supply_net(variant, embeddings, (Supply){.stored = shelf}, setting->options),
        .items = shelf_floats(shelf, "item_vectors", setting->n_items, (uint32_t)embeddings.size),
        .shortlist = (size_t)options_get(setting->options, "shortlist")};
    scorer.fold =
        fold_in_open(setting, shelf, embeddings.users.values, scorer.items, embeddings.size);
    if (shelf->failed)
        return NULL;
    scorer.index = dot_index_new(scorer.items, NULL, setting->n_items, embeddings.size);
    return g_memdup2(&scorer, sizeof scorer);
}

void convolution_close(void *scorer) {
    dot_index_free(((Scorer *)scorer)->index);
    g_free(scorer);
}

typedef struct {
    const Scorer *scorer;
    Likes likes;
    Tensor *user;
    Explainer *explainer; // made on first use
} Query;

void *convolution_prepare(const void *context, const Taste *taste, Arena *arena) {
    const Scorer *scorer = context;
    const float *user = fold_in_vector(&scorer->fold, taste, arena);
    Query query = {scorer, taste->likes,
                   tape_constant(&(Tape){.arena = arena}, user, 1, scorer->net.embeddings.size),
                   NULL};
    return arena_copy(arena, &query, 1, sizeof query);
}

void convolution_score(void *context, const Id *items, size_t count, float *scores, Arena *arena) {
    const Query *query = context;
    const Convolution *net = &query->scorer->net;
    size_t at_once = trees_at_once(&net->embeddings);
    for (size_t first = 0; first < count; first += at_once) {
        ArenaMark mark = arena_mark(arena);
        Level pairs = pairs_with(items + first, MIN(at_once, count - first), arena);
        Tensor *some = score_pairs(net, &(Tape){.arena = arena}, query->user, pairs);
        memcpy(scores + first, some->values, pairs.count * sizeof(float));
        arena_rewind(arena, mark);
    }
}

// The user's vector as it is for an item like those that they like.
static const float *shortlist_query(const Query *query, Arena *arena) {
    enum { LATEST = 32 };
    const Convolution *net = &query->scorer->net;
    size_t size = net->embeddings.size, count = MIN(query->likes.count, LATEST);
    float *mean = arena_new0(arena, float, size);
    for (size_t i = query->likes.count - count; i < query->likes.count; i++)
        vector_add(mean, 1 / (float)count, query->scorer->items + query->likes.items[i] * size,
                   size);
    Tape tape = {.arena = arena};
    return encode(net, &tape, query->user, &(Id){0}, tape_constant(&tape, mean, 1, size))
        .from->values;
}

void convolution_search(void *context, Top *top, Arena *arena) {
    const Query *query = context;
    const Scorer *scorer = query->scorer;
    Top shortlist =
        top_new(MIN(top->k + scorer->shortlist, scorer->net.embeddings.n_items), top->mask, arena);
    dot_index_search(scorer->index, shortlist_query(query, arena), &shortlist, arena);
    choose_items(&shortlist, convolution_score, context, top, arena);
}

size_t convolution_explain(void *context, Id item, Reason *reasons, size_t most, Arena *arena) {
    Query *query = context;
    const Convolution *net = &query->scorer->net;
    if (!query->explainer)
        query->explainer = explainer_new(&net->embeddings, query->likes, arena);
    Branches branches =
        attend(net, &(Tape){.arena = arena}, query->user, pairs_with(&item, 1, arena));
    return explainer_reasons(query->explainer, item, branches.attention->values, reasons, most);
}

const float *convolution_item_vectors(const void *context, size_t *size) {
    const Scorer *scorer = context;
    *size = scorer->net.embeddings.size;
    return scorer->items;
}
