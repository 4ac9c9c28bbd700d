// KPRN (Wang et al., 2019): an LSTM reads the paths from the person to the item.
//
//     step  = [entity; its type; the link to the next entity]
//     s     = W₂·ReLU(W₁·h + b₁) + b₂           h is the state after a path's last step
//     score = log Σ weight·exp(s/γ)             over a sample of the paths
//
// A path's weight is the number of paths that it was sampled for, with hubs damped (paths.h).
// A pair with no path gets a learnt floor, linear in the logarithm of the item's other fans. Paths
// spread too evenly and favour popular items, so by default the other pairs are sharpened: they
// gain learnt multiples of that logarithm and of their paths'.
// Serving runs the same forward pass on the items that the most paths lead to.
#include <math.h>

#include "core/learn/network.h"
#include "core/math/combine.h"
#include "core/models/choose.h"
#include "core/models/paths.h"
#include "core/models/supply.h"

// Any other entity has the type TYPE_REACHED + r, where relation r leads to it most often.
enum { TYPE_USER, TYPE_ITEM, TYPE_REACHED };
// What is known of a pair beside its paths. The first two make the floor, and the others sharpen.
// An item's fame is the logarithm of one more than its other fans.
enum { NO_PATH, NO_PATH_FAME, LOG_COUNT, FAME, N_FACTS };
enum { PATHS_AT_ONCE = 512, PATHS_EXPLAINED = 48 };

static const Option OPTIONS[] = {
    {"dimensions", OPTION_INTEGER, 16, 1, 256,
     .help = "The size of an entity's vector. The paper uses 64"},
    {"tag_dimensions", OPTION_INTEGER, 8, 1, 256,
     .help = "The size of a type's vector and a relation's. The paper uses 32"},
    {"hidden", OPTION_INTEGER, 16, 1, 512, .help = "The size of the LSTM. The paper uses 256"},
    {"path_nodes", OPTION_INTEGER, 4, 4, MAX_PATH_NODES,
     .help = "The most nodes in a path, with both its ends. The paper uses 6"},
    {"paths", OPTION_INTEGER, 8, 1, PATHS_AT_ONCE, .help = "The most paths sampled for one pair"},
    {"gamma", OPTION_REAL, 1, 0.01, 10,
     .help = "The temperature of pooling: low listens to the best path, and high to them all"},
    {"damping", OPTION_REAL, 0.9, 0, 1,
     .help = "A path counts less by this power of each degree on its way. 0 counts all alike"},
    {"sharpen", OPTION_FLAG, 1, 0, 1,
     .help = "Whether a score gains learnt multiples of the logarithms of its paths and its fans"},
    {"link_vectors", OPTION_FLAG, 1, 0, 1,
     .help = "Whether the LSTM is told the relations. Off is the paper's KPRN-r"},
    {"shortlist", OPTION_INTEGER, 100, 0, 10000,
     .help = "Items that a request re-ranks beyond those it asks for"},
    {"epochs", OPTION_INTEGER, 25, 1, 100000,
     .help = "The most rounds of training, each over a sample of the likes"},
    {"patience", OPTION_INTEGER, 2, 1, 100000,
     .help = "Training stops after this many validations in a row without a gain"},
    {"loss", OPTION_CHOICE, LOSS_CROSS_ENTROPY, 0, LOSS_CROSS_ENTROPY,
     "What training minimises. The paper uses cross-entropy", LOSS_NAMES},
    {0},
};

// Learns on the training data, and serves on stored arrays.
typedef struct {
    Parameter users, entities, types, links;
    Lstm lstm;
    Parameter dense, dense_bias, output, output_bias, facts;

    const Options *options;
    size_t n_paths, shortlist;
    float gamma;
    bool link_vectors, sharpen;

    Web web;
    Id *node_types;
    Graph own_graph;         // while serving
    const float *popularity; // while serving
    float *
        appeal; // while serving: times the count of its paths, it orders an item as sharpening does
} Kprn;

static Id *find_types(const Graph *graph, uint32_t n_items) {
    Id *types = g_new(Id, graph->n_nodes);
    g_autofree uint32_t *tally = g_new0(uint32_t, graph->n_relations);
    for (Id node = 0; node < graph->n_nodes; node++) {
        const Edge *edges = graph_edges(graph, node);
        uint32_t degree = node < n_items ? 0 : graph_degree(graph, node), most = 0;
        types[node] = TYPE_ITEM;
        for (uint32_t e = 0; e < degree; e++) {
            if (++tally[edges[e].relation] > most) {
                most = tally[edges[e].relation];
                types[node] = TYPE_REACHED + edges[e].relation;
            }
        }
        for (uint32_t e = 0; e < degree; e++)
            tally[edges[e].relation] = 0;
    }
    return types;
}

static Kprn *kprn_new(Supply supply, const Options *options, uint32_t n_users, uint32_t n_nodes,
                      uint32_t n_relations) {
    uint32_t dim = (uint32_t)options_get(options, "dimensions");
    uint32_t tag = (uint32_t)options_get(options, "tag_dimensions");
    uint32_t hidden = (uint32_t)options_get(options, "hidden");
    uint32_t n_types = TYPE_REACHED + n_relations, n_links = LINK_TRIPLE + 2 * n_relations;
    Kprn *k = g_new0(Kprn, 1);
    k->users = supply_parameter(supply, (Parameter){"users", n_users, dim, .per_user = true});
    k->entities = supply_parameter(supply, (Parameter){"entities", n_nodes, .columns = dim});
    k->types = supply_parameter(supply, (Parameter){"types", n_types, tag, .spread = 0.5F});
    k->links = supply_parameter(supply, (Parameter){"links", n_links, tag, .spread = 0.5F});
    k->lstm = supply_lstm(
        supply, (Parameter){"lstm", dim + 2 * tag, hidden, .spread = 1 / sqrtf((float)hidden)});
    k->dense = supply_matrix(supply, "dense", hidden, hidden);
    k->dense_bias = supply_parameter(supply, (Parameter){"dense_bias", 1, .columns = hidden});
    k->output = supply_matrix(supply, "output", hidden, 1);
    k->output_bias = supply_parameter(supply, (Parameter){"output_bias", 1, .columns = 1});
    k->facts = supply_parameter(supply, (Parameter){"facts", N_FACTS, 1, .pace = 3});
    k->options = options;
    k->n_paths = (size_t)options_get(options, "paths");
    k->shortlist = (size_t)options_get(options, "shortlist");
    k->gamma = (float)options_get(options, "gamma");
    k->sharpen = options_get(options, "sharpen") != 0;
    k->link_vectors = options_get(options, "link_vectors") != 0;
    return k;
}

static void walk_on(Kprn *k, Rows likes, Rows fans, Graph graph) {
    web_clear(&k->web);
    k->web = web_new(likes, fans, graph, (uint32_t)options_get(k->options, "path_nodes"),
                     (float)options_get(k->options, "damping"));
    if (!k->node_types)
        k->node_types = find_types(&graph, fans.count);
}

static void kprn_free(void *state) {
    Kprn *k = state;
    web_clear(&k->web);
    graph_clear(&k->own_graph);
    g_free(k->node_types);
    g_free(k->appeal);
    g_free(k);
}

// ---- The forward pass

// Pairs of a person and an item, each with its paths.
typedef struct {
    size_t pairs, most_paths; // the second is for one pair
    uint32_t *start;          // [pairs + 1]
    Path *paths;
    float *weights; // beside `paths`; their shares of the sum, once scored
    Tensor *facts;  // [pairs][N_FACTS]
} Bundle;

static Bundle bundle_new(Tape *tape, size_t pairs, size_t most_paths) {
    return (Bundle){.most_paths = most_paths,
                    .start = arena_new0(tape->arena, uint32_t, pairs + 1),
                    .paths = arena_new(tape->arena, Path, (pairs * most_paths)),
                    .weights = arena_new(tape->arena, float, (pairs * most_paths)),
                    .facts = tape_tensor(tape, pairs, N_FACTS)};
}

// Outside training each draw is seeded by what it is for, so an item's score never varies.
static Rng draw_for(Tape *tape, Id purpose) {
    return rng_new(tape->gradients ? rng_next(&tape->rng) : 0, purpose);
}

static void bundle_add(const Kprn *k, Bundle *bundle, Tape *tape, const Reach *reach, Id item) {
    size_t pair = bundle->pairs++;
    uint32_t first = bundle->start[pair];
    Rng rng = draw_for(tape, item);
    size_t count =
        reach_sample(reach, item, bundle->most_paths, bundle->paths + first, &rng, tape->arena);
    bundle->start[pair + 1] = first + (uint32_t)count;
    float total = 0;
    for (size_t p = first; p < first + count; p++) {
        bundle->weights[p] = bundle->paths[p].weight;
        total += bundle->weights[p];
    }
    float *facts = tensor_row(bundle->facts, pair);
    float fame = log1pf((float)reach_other_fans(reach, item));
    bool sharpened = count > 0 && k->sharpen;
    facts[NO_PATH] = count == 0;
    facts[NO_PATH_FAME] = count == 0 ? fame : 0;
    facts[LOG_COUNT] = sharpened ? logf(total * (float)k->web.fans.count) : 0;
    facts[FAME] = sharpened ? fame : 0;
}

// The LSTM's inputs, a row for each step.
typedef struct {
    size_t count;
    Id *users, *entities, *types, *links, *parents;
    Id *ends; // by path
} Steps;

static Id add_step(const Kprn *k, Steps *steps, const Path *path, size_t at, Id parent) {
    Id row = (Id)steps->count++, vertex = path->vertices[at], n_nodes = k->entities.rows;
    bool is_node = vertex < n_nodes, is_stranger = vertex == web_user_vertex(&k->web, NO_ID);
    steps->users[row] = is_node || is_stranger ? NO_ID : vertex - n_nodes;
    steps->entities[row] = is_node ? vertex : NO_ID;
    steps->types[row] = is_node ? k->node_types[vertex] : TYPE_USER;
    steps->links[row] = k->link_vectors ? path->links[at] : NO_ID;
    steps->parents[row] = parent;
    return row;
}

// All the paths of one person share their first step.
static Steps lay_out(const Kprn *k, const Path *paths, size_t count, Arena *arena) {
    Steps steps = {.ends = arena_new(arena, Id, count)};
    Id **columns[] = {&steps.users, &steps.entities, &steps.types, &steps.links, &steps.parents};
    for (size_t c = 0; c < G_N_ELEMENTS(columns); c++)
        *columns[c] = arena_new(arena, Id, (count * MAX_PATH_NODES));
    Id first = NO_ID;
    for (size_t p = 0; p < count; p++) {
        if (p == 0 || paths[p].vertices[0] != paths[p - 1].vertices[0])
            first = add_step(k, &steps, &paths[p], 0, NO_ID);
        steps.ends[p] = first;
        for (size_t at = 1; at < paths[p].length; at++)
            steps.ends[p] = add_step(k, &steps, &paths[p], at, steps.ends[p]);
    }
    return steps;
}

static Tensor *look_up(Tape *tape, const Parameter *parameter, const Id *ids, size_t count,
                       float penalty) {
    Tensor *table = tape_table(tape, parameter);
    for (size_t i = 0; penalty > 0 && i < count; i++)
        if (ids[i] != NO_ID)
            tape_penalise(table, ids[i], penalty);
    return tape_gather(tape, table, ids, count);
}

static Tensor *layer(Tape *tape, Tensor *x, const Parameter *weights, const Parameter *bias) {
    return tape_linear(tape, x, tape_parameter(tape, weights), tape_parameter(tape, bias));
}

// [pairs][1]. `penalty` is that of one entity on one path.
static Tensor *score_bundle(const Kprn *k, Tape *tape, const Bundle *bundle, float penalty) {
    size_t n_paths = bundle->start[bundle->pairs];
    Steps steps = lay_out(k, bundle->paths, n_paths, tape->arena);
    Tensor *users = look_up(tape, &k->users, steps.users, steps.count, penalty);
    Tensor *entities = look_up(tape, &k->entities, steps.entities, steps.count, penalty);
    Tensor *types = look_up(tape, &k->types, steps.types, steps.count, 0);
    Tensor *links = look_up(tape, &k->links, steps.links, steps.count, 0);
    Tensor *x =
        tape_beside(tape, tape_add(tape, entities, 1, users), tape_beside(tape, types, links));

    Tensor *h = tape_gather(tape, tape_lstm(tape, &k->lstm, x, steps.parents), steps.ends, n_paths);
    Tensor *inner = tape_relu(tape, layer(tape, h, &k->dense, &k->dense_bias));
    Tensor *s = layer(tape, inner, &k->output, &k->output_bias);
    Tensor *pooled =
        tape_log_sum(tape, s, 1 / k->gamma, bundle->weights, bundle->start, bundle->pairs);
    return tape_add(tape, pooled, 1,
                    tape_linear(tape, bundle->facts, tape_parameter(tape, &k->facts), NULL));
}

// ---- Learning

static Tensor *score_batch(const void *net, Tape *tape, const Batch *batch) {
    const Kprn *k = net;
    const Targets *targets = &batch->targets;
    Bundle bundle = bundle_new(tape, batch->pairs, k->n_paths);
    for (size_t run = 0; run < targets->runs; run++) {
        // The negatives are judged by the same history as the first like: the one without it.
        Id user = batch->users[run];
        Id without = tape->gradients ? batch->items[targets->start[run]] : NO_ID;
        Likes likes = {rows_length(&k->web.likes, user), .items = rows_at(&k->web.likes, user)};
        ArenaMark mark = arena_mark(tape->arena);
        Rng rng = draw_for(tape, NO_ID);
        Reach *reach = reach_new(&k->web, user, likes, without, &rng, tape->arena);
        for (size_t pair = targets->start[run]; pair < targets->start[run + 1]; pair++)
            bundle_add(k, &bundle, tape, reach, batch->items[pair]);
        arena_rewind(tape->arena, mark);
    }
    float share = (float)targets->runs / (float)(batch->pairs * k->n_paths);
    return score_bundle(k, tape, &bundle, share);
}

// Counts of paths differ by orders of magnitude between datasets. This is the mean logarithm.
static float usual_log_count(const Kprn *k, const Dataset *data, Rng *rng) {
    enum { TRIALS = 200 };
    g_auto(Arena) arena = {0};
    float sum = 0, found = 0;
    for (size_t trial = 0; trial < TRIALS; trial++) {
        Id user = rng_below(rng, data->n_users), item = rng_below(rng, data->n_items);
        Reach *reach = reach_new(&k->web, user, dataset_likes(data, user), item, rng, &arena);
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

    Kprn *k = kprn_new((Supply){.fresh = parameters}, options, data->n_users, data->graph.n_nodes,
                       data->graph.n_relations);
    walk_on(k, data->likes, data->fans, data->graph);
    // A usual pair starts as unlikely, and one with no path as more so.
    k->output_bias.values[0] = -k->gamma * (usual_log_count(k, data, &parameters->rng) + 2);
    k->facts.values[NO_PATH] = -3;
    return k;
}

static void use(void *net, const Sampler *sampler) {
    walk_on(net, sampler->data->likes, sampler->data->fans, sampler->data->graph);
}

static void freeze(void *net, const Dataset *learnt, Pool *pool, Arrays *arrays) {
    (void)net, (void)pool;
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
static size_t bytes_needed(const Dataset *data, const Options *given) {
    Options options = *given;
    double steps = 4 * (PATHS_AT_ONCE + settle(&options)) * options_get(&options, "path_nodes");
    double dim = options_get(&options, "dimensions");
    double width =
        20 * options_get(&options, "hidden") + 8 * (dim + options_get(&options, "tag_dimensions"));
    return network_bytes(data, ((size_t)data->n_users + data->graph.n_nodes) * (size_t)dim) +
           (size_t)(steps * width * sizeof(float)) +
           3 * sizeof(Edge) * data->graph.start[data->graph.n_nodes];
}

// ---- Serving

typedef struct {
    const Kprn *k;
    const Reach *reach;
} Query;

static Graph open_graph(const Setting *setting, Shelf *shelf) {
    const Array *stored = shelf_peek(shelf, "triple_ends");
    uint32_t count = stored ? stored->rows : 0;
    const Id *ends = shelf_ids(shelf, "triple_ends", count, 2, setting->n_nodes, false);
    const Id *relations =
        shelf_ids(shelf, "triple_relations", count, 1, setting->n_relations, false);
    if (shelf->failed)
        return (Graph){0};
    g_autofree Triple *triples = g_new(Triple, count);
    for (size_t t = 0; t < count; t++)
        triples[t] = (Triple){ends[2 * t], relations[t], ends[2 * t + 1]};
    return graph_new(setting->n_nodes, setting->n_relations, triples, count);
}

static void *open_scorer(const Setting *setting, Shelf *shelf) {
    Kprn *k = kprn_new((Supply){.stored = shelf}, setting->options, setting->n_users,
                       setting->n_nodes, setting->n_relations);
    k->own_graph = open_graph(setting, shelf);
    if (shelf->failed) {
        kprn_free(k);
        return NULL;
    }
    k->popularity = setting->popularity;
    k->appeal = g_new(float, setting->n_items);
    float power = k->sharpen ? k->facts.values[FAME] / fmaxf(1 + k->facts.values[LOG_COUNT], 1) : 0;
    for (Id item = 0; item < setting->n_items; item++)
        k->appeal[item] = powf(1 + (float)rows_length(&setting->fans, item), CLAMP(power, -1, 1));
    walk_on(k, setting->likes, setting->fans, k->own_graph);
    return k;
}

static void *prepare(const void *scorer, const Taste *taste, Arena *arena) {
    const Kprn *k = scorer;
    Rng rng = draw_for(&(Tape){.arena = arena}, NO_ID);
    Query query = {k, reach_new(&k->web, taste->user, taste->likes, NO_ID, &rng, arena)};
    return arena_copy(arena, &query, 1, sizeof query);
}

static void score(void *state, const Id *items, size_t count, float *scores, Arena *arena) {
    const Query *query = state;
    size_t at_once = PATHS_AT_ONCE / query->k->n_paths;
    for (size_t first = 0; first < count; first += at_once) {
        ArenaMark mark = arena_mark(arena);
        Tape tape = {.arena = arena};
        size_t pairs = MIN(at_once, count - first);
        Bundle bundle = bundle_new(&tape, pairs, query->k->n_paths);
        for (size_t pair = 0; pair < pairs; pair++)
            bundle_add(query->k, &bundle, &tape, query->reach, items[first + pair]);
        const Tensor *result = score_bundle(query->k, &tape, &bundle, 0);
        memcpy(scores + first, result->values, pairs * sizeof *scores);
        arena_rewind(arena, mark);
    }
}

static void search(void *state, Top *top, Arena *arena) {
    const Query *query = state;
    size_t n_items = query->k->web.fans.count;
    float *counts = arena_new0(arena, float, n_items);
    Rng rng = rng_new(0, 0);
    reach_spread(query->reach, counts, &rng, arena);
    // Popularity orders the items that no path reaches, and is too slight to move the others.
    for (size_t item = 0; item < n_items; item++)
        counts[item] = counts[item] * query->k->appeal[item] + query->k->popularity[item] * 1e-25F;
    Top shortlist = top_new(top->k + query->k->shortlist, top->mask, arena);
    top_offer_all(&shortlist, 0, counts, n_items);
    choose_items(&shortlist, score, state, top, arena);
}

// Leaves the person out, and joins the two steps through any other user into one.
static Reason reason_for(const Path *path, float share) {
    Reason reason = {.from = path->vertices[1], .weight = share};
    for (size_t at = 1; at + 1 < path->length; at++) {
        Id link = path->links[at], next = path->vertices[at + 1];
        if (link == LINK_LIKES)
            reason.steps[reason.n_steps++] = (Edge){next, ALSO_LIKED, false};
        else if (link >= LINK_TRIPLE)
            reason.steps[reason.n_steps++] =
                (Edge){next, (link - LINK_TRIPLE) / 2, (link - LINK_TRIPLE) % 2};
    }
    return reason;
}

// Paths that differ only in the users on their way make one reason, with the sum of their shares.
static size_t explain(void *state, Id item, Reason *reasons, size_t most, Arena *arena) {
    const Query *query = state;
    Tape tape = {.arena = arena};
    Bundle bundle = bundle_new(&tape, 1, MAX(query->k->n_paths, PATHS_EXPLAINED));
    bundle_add(query->k, &bundle, &tape, query->reach, item);
    score_bundle(query->k, &tape, &bundle, 0);
    Reason *found = arena_new(arena, Reason, bundle.start[1]);
    size_t count = 0;
    for (size_t p = 0; p < bundle.start[1]; p++) {
        Reason reason = reason_for(&bundle.paths[p], bundle.weights[p]);
        size_t same = 0;
        while (same < count && (found[same].from != reason.from ||
                                memcmp(found[same].steps, reason.steps, sizeof reason.steps) != 0))
            same++;
        if (same < count)
            found[same].weight += reason.weight;
        else
            found[count++] = reason;
    }
    return choose_reasons(found, count, reasons, most);
}

static const Network NETWORK = {
    .create = create, .destroy = kprn_free, .use = use, .score = score_batch, .freeze = freeze};

const Model KPRN_MODEL = {
    .name = "kprn",
    .summary = "An LSTM over the paths from the user to the item; its paths are its reasons",
    .options = {OPTIONS, NETWORK_OPTIONS},
    .scores_cold_items = true,
    .network = &NETWORK,
    .bytes_needed = bytes_needed,
    NETWORK_LEARNING,
    .open = open_scorer,
    .close = kprn_free,
    .prepare = prepare,
    .score = score,
    .search = search,
    .explain = explain,
};
