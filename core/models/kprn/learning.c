#include "core/models/kprn/learning.h"

#include <math.h>

#include "core/models/kprn/forward.h"

static Tensor *score_batch(const void *net, Tape *tape, const Batch *batch) {
    const Kprn *kprn = net;
    const Targets *targets = &batch->targets;
    Bundle bundle = bundle_new(tape, batch->pairs, kprn->n_paths);
    for (size_t run = 0; run < targets->runs; run++) {
        // The negatives are judged by the same history as the first like: the one without it.
        Id user = batch->users[run];
        Id without = tape->gradients ? batch->items[targets->start[run]] : NO_ID;
        Likes likes = {rows_length(&kprn->web.likes, user),
                       .items = rows_at(&kprn->web.likes, user)};
        ArenaMark mark = arena_mark(tape->arena);
        Rng rng = kprn_rng(tape, NO_ID);
        Reach *reach = reach_new(&kprn->web, user, likes, without, &rng, tape->arena);
        for (size_t pair = targets->start[run]; pair < targets->start[run + 1]; pair++)
            bundle_add(&bundle, kprn, tape, reach, batch->items[pair]);
        arena_rewind(tape->arena, mark);
    }
    float share = (float)targets->runs / (float)(batch->pairs * kprn->n_paths);
    return bundle_score(&bundle, kprn, tape, share);
}

// Counts of paths differ by orders of magnitude between datasets. This is the mean logarithm.
static float usual_log_count(const Kprn *kprn, const Dataset *data, Rng *rng) {
    enum { TRIALS = 200 };
    g_auto(Arena) arena = {0};
    float sum = 0, found = 0;
    for (size_t trial = 0; trial < TRIALS; trial++) {
        Id user = rng_below(rng, data->n_users), item = rng_below(rng, data->n_items);
        Reach *reach = reach_new(&kprn->web, user, dataset_likes(data, user), item, rng, &arena);
        Path path;
        if (reach_sample(reach, item, 1, &path, rng, &arena) > 0) {
            sum += logf(path.weight);
            found++;
        }
        arena_reset(&arena);
    }
    return sum / MAX(found, 1);
}

// Returns the most paths that one example has.
static double settle(Options *options) {
    options_settle(options, "learning_rate", 0.01);
    options_settle(options, "regularisation", 0.05);
    options_settle(options, "batch_size", 128);
    double pairs = options_settle(options, "group", 1) + options_settle(options, "negatives", 4);
    return pairs * options_get(options, "paths");
}

static void *create(const Lesson *lesson, Parameters *parameters, Plan *plan) {
    Options *options = lesson->options;
    const Dataset *data = lesson->train;
    plan->part = (size_t)ceil(PATHS_AT_ONCE / settle(options));
    plan->epoch_likes = CLAMP(10 * (size_t)data->n_items, 20000, 100000);
    plan->check_users = 500;

    Kprn *kprn = kprn_new((Supply){.fresh = parameters}, options, data->n_users,
                          data->graph.n_nodes, data->graph.n_relations);
    kprn_walk_on(kprn, data->likes, data->fans, data->graph);
    // A usual pair starts as unlikely, and one with no path as more so.
    kprn->output_bias.values[0] =
        -kprn->gamma * (usual_log_count(kprn, data, &parameters->rng) + 2);
    kprn->facts.values[NO_PATH] = -3;
    return kprn;
}

static void use(void *net, const Sampler *sampler) {
    kprn_walk_on(net, sampler->data->likes, sampler->data->fans, sampler->data->graph);
}

// Serving walks on the graph as it was learnt, so the triples are stored too.
static void freeze(G_GNUC_UNUSED void *net, const Dataset *learnt, G_GNUC_UNUSED Pool *pool,
                   Arrays *arrays) {
    const Graph *graph = &learnt->graph;
    uint32_t count = graph->start[graph->n_nodes] / 2;
    Id *ends = arrays_add(arrays, "triple_ends", ARRAY_ID, count, 2, NULL)->values;
    Id *relations = arrays_add(arrays, "triple_relations", ARRAY_ID, count, 1, NULL)->values;
    for (Id node = 0; node < graph->n_nodes; node++) {
        for (uint32_t e = graph->start[node]; e < graph->start[node + 1]; e++) {
            if (graph->edges[e].backward)
                continue;
            *ends++ = node;
            *ends++ = graph->edges[e].node;
            *relations++ = graph->edges[e].relation;
        }
    }
}

// Each step of a path keeps about 20 values for a unit of the LSTM, on each of a few threads.
size_t kprn_bytes_needed(const Dataset *data, const Options *given) {
    Options options = *given;
    double steps = 4 * (PATHS_AT_ONCE + settle(&options)) * options_get(&options, "path_nodes");
    double dim = options_get(&options, "dimensions");
    double width =
        20 * options_get(&options, "hidden") + 8 * (dim + options_get(&options, "tag_dimensions"));
    return network_bytes(data, ((size_t)data->n_users + data->graph.n_nodes) * (size_t)dim) +
           (size_t)(steps * width * sizeof(float)) +
           3 * sizeof(Edge) * data->graph.start[data->graph.n_nodes];
}

const Network KPRN_NETWORK = {
    .create = create, .destroy = kprn_free, .use = use, .score = score_batch, .freeze = freeze};
