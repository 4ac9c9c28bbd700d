// LGFRec (Peng and Chen): a low-pass filter on the graph of users and items, with adjacency A and
// degrees D. It ignores the knowledge graph.
//
//     G = (I + D^-½·A·D^-½)/2        X_k = G·X_{k-1}·W_k        score = X_K[user]·X_K[item]
//
// Every step filters the whole graph, so steps are few and large. Serving is a dot product.
#include <math.h>

#include "core/learn/network.h"
#include "core/math/low_pass.h"
#include "core/models/fold_in.h"
#include "core/rank/dot_index.h"

enum { USERS, ITEMS, N_SIDES };
enum { MAX_LAYERS = 6, LARGEST_STEP = 500000 };

static const Option OPTIONS[] = {
    {"dimensions", OPTION_INTEGER, 64, 1, 512, .help = "The size of a vector"},
    {"layers", OPTION_INTEGER, AUTOMATIC, 0, MAX_LAYERS,
     .help = "How often the filter is applied. Sparse data gets more. The paper uses 1"},
    {"node_dropout", OPTION_REAL, 0, 0, 0.9,
     .help = "The share of users and items that a training step cuts off from the graph"},
    {"message_dropout", OPTION_REAL, 0, 0, 0.9,
     .help = "The share of each layer's output that a training step zeroes"},
    {"weight_pace", OPTION_REAL, 0.01, 1e-6, 1,
     .help = "The layers' matrices learn at this share of the learning rate. The paper uses 1"},
    {0},
};

// ---- Learning

typedef struct {
    const Dataset *data;
    const Parameter *inputs[N_SIDES], *weights[MAX_LAYERS];
    size_t layers;
    float node_dropout, message_dropout;
} Net;

static const float *degree_scales(Tape *tape, const Rows *neighbours, float dropout) {
    float *scales = arena_new(tape->arena, float, neighbours->count);
    for (Id node = 0; node < neighbours->count; node++) {
        bool dropped = dropout > 0 && rng_uniform(&tape->rng) < dropout;
        float degree = (float)MAX(rows_length(neighbours, node), 1);
        scales[node] = dropped ? 0 : 1 / (sqrtf(degree) * (1 - dropout));
    }
    return scales;
}

// Leaves X_K in the signals of both sides.
static void filter(const Net *net, Tape *tape, Side sides[N_SIDES]) {
    sides[USERS].neighbours = net->data->likes;
    sides[ITEMS].neighbours = net->data->fans;
    for (size_t s = 0; s < N_SIDES; s++) {
        float dropout = tape->gradients ? net->node_dropout : 0;
        sides[s].scales = degree_scales(tape, &sides[s].neighbours, dropout);
        sides[s].signal = tape_parameter(tape, net->inputs[s]);
    }
    // G and W commute, so the matrices are multiplied together until dropout comes between.
    Tensor *weights = NULL;
    for (size_t k = 0; k < net->layers; k++) {
        tape_low_pass(tape, sides);
        Tensor *own = tape_parameter(tape, net->weights[k]);
        weights = weights ? tape_linear(tape, weights, own, NULL) : own;
        if (net->message_dropout == 0 && k + 1 < net->layers)
            continue;
        for (size_t s = 0; s < N_SIDES; s++)
            sides[s].signal = tape_dropout(tape, tape_linear(tape, sides[s].signal, weights, NULL),
                                           net->message_dropout);
        weights = NULL;
    }
}

static Tensor *score_batch(const void *state, Tape *tape, const Batch *batch) {
    const Net *net = state;
    Side sides[N_SIDES];
    filter(net, tape, sides);
    Tensor *users = tape_table(tape, net->inputs[USERS]);
    Tensor *items = tape_table(tape, net->inputs[ITEMS]);
    Id *askers = arena_new(tape->arena, Id, batch->pairs);
    for (size_t pair = 0; pair < batch->pairs; pair++) {
        askers[pair] = batch->users[batch->runs[pair]];
        tape_penalise(users, askers[pair], batch->shares[pair]);
        tape_penalise(items, batch->items[pair], batch->shares[pair]);
    }
    return tape_dots(tape, (Picks){sides[USERS].signal, askers},
                     (Picks){sides[ITEMS].signal, batch->items}, batch->pairs);
}

static const Parameter *add_identity(Parameters *parameters, size_t layer, uint32_t dim,
                                     float pace) {
    g_autofree char *name = g_strdup_printf("weights_%zu", layer + 1);
    Parameter *weights = parameters_add(parameters, (Parameter){name, dim, dim, .pace = pace});
    for (size_t i = 0; i < dim; i++)
        weights->values[i * dim + i] = 1;
    return weights;
}

static void settle(Options *options, const Dataset *data) {
    double likes = rows_total(&data->likes);
    options_settle(options, "layers", likes < 30.0 * data->n_users ? 3 : 1);
    options_settle(options, "learning_rate", 0.03);
    options_settle(options, "regularisation", 0.07);
    options_settle(options, "batch_size", fmin(ceil(likes / 4), LARGEST_STEP));
    options_settle(options, "group", 32);
    options_settle(options, "negatives", 64);
}

static void *create(const Lesson *lesson, Parameters *parameters, Plan *plan) {
    Options *options = lesson->options;
    const Dataset *data = lesson->train;
    uint32_t dim = (uint32_t)options_get(options, "dimensions");
    settle(options, data);
    plan->part = 0;
    plan->check_every = 3;

    Net *net = g_new0(Net, 1);
    net->data = data;
    net->layers = (size_t)options_get(options, "layers");
    net->node_dropout = (float)options_get(options, "node_dropout");
    net->message_dropout = (float)options_get(options, "message_dropout");
    net->inputs[USERS] = parameters_add(
        parameters, (Parameter){"user_inputs", data->n_users, dim, 0.1F, .per_user = true});
    net->inputs[ITEMS] =
        parameters_add(parameters, (Parameter){"item_inputs", data->n_items, dim, .spread = 0.1F});
    for (size_t k = 0; k < net->layers; k++)
        net->weights[k] =
            add_identity(parameters, k, dim, (float)options_get(options, "weight_pace"));
    return net;
}

static void use(void *state, const Sampler *sampler) {
    ((Net *)state)->data = sampler->data;
}

static void freeze(void *state, const Dataset *learnt, Pool *pool, Arrays *arrays) {
    g_auto(Arena) arena = {0};
    Side sides[N_SIDES];
    filter(state, &(Tape){.arena = &arena, .pool = pool}, sides);
    const float *users = sides[USERS].signal->values, *items = sides[ITEMS].signal->values;
    uint32_t dim = (uint32_t)sides[USERS].signal->columns;
    arrays_add(arrays, "users", ARRAY_FLOAT, learnt->n_users, dim, users)->per_user = true;
    arrays_add(arrays, "items", ARRAY_FLOAT, learnt->n_items, dim, items);
    fold_in_freeze(learnt, users, items, dim, arrays);
}

// A step holds some tensors with their gradients, and 32 bytes for each pair.
static size_t bytes_needed(const Dataset *data, const Options *given) {
    Options options = *given;
    settle(&options, data);
    double values = ((double)data->n_users + data->n_items) * options_get(&options, "dimensions");
    double likes = MAX(rows_total(&data->likes), 1);
    double groups = likes / options_get(&options, "group") + data->n_users;
    double pairs = (likes + groups * options_get(&options, "negatives")) *
                   fmin(options_get(&options, "batch_size") / likes, 1);
    double layers = options_get(&options, "layers");
    double tensors = options_get(&options, "message_dropout") > 0 ? 3 * layers : layers + 1;
    return network_bytes(data, (size_t)values) +
           (size_t)(2 * tensors * values * sizeof(float) + 32 * pairs);
}

// ---- Serving

typedef struct {
    FoldIn fold;
    DotIndex *index;
} Scorer;

typedef struct {
    const DotIndex *index;
    const float *user;
} Query;

static void *open_scorer(const Setting *setting, Shelf *shelf) {
    uint32_t dim = (uint32_t)options_get(setting->options, "dimensions");
    const float *users = shelf_floats(shelf, "users", setting->n_users, dim);
    const float *items = shelf_floats(shelf, "items", setting->n_items, dim);
    Scorer scorer = {.fold = fold_in_open(setting, shelf, users, items, dim)};
    if (shelf->failed)
        return NULL;
    scorer.index = dot_index_new(items, NULL, setting->n_items, dim);
    return g_memdup2(&scorer, sizeof scorer);
}

static void close_scorer(void *scorer) {
    dot_index_free(((Scorer *)scorer)->index);
    g_free(scorer);
}

static void *prepare(const void *state, const Taste *taste, Arena *arena) {
    const Scorer *scorer = state;
    Query query = {scorer->index, fold_in_vector(&scorer->fold, taste, arena)};
    return arena_copy(arena, &query, 1, sizeof query);
}

static void score(void *state, const Id *items, size_t count, float *scores, Arena *arena) {
    (void)arena;
    const Query *query = state;
    dot_index_score(query->index, query->user, items, count, scores);
}

static void search(void *state, Top *top, Arena *arena) {
    const Query *query = state;
    dot_index_search(query->index, query->user, top, arena);
}

static const float *item_vectors(const void *state, size_t *size) {
    const Scorer *scorer = state;
    *size = scorer->fold.size;
    return scorer->fold.items;
}

static const Network NETWORK = {
    .create = create, .destroy = g_free, .use = use, .score = score_batch, .freeze = freeze};

const Model LGFREC_MODEL = {
    .name = "lgfrec",
    .summary = "A low-pass filter on the graph of users and items; the quickest to answer",
    .options = {OPTIONS, NETWORK_OPTIONS},
    .scores_cheaply = true,
    .network = &NETWORK,
    .bytes_needed = bytes_needed,
    NETWORK_LEARNING,
    .open = open_scorer,
    .close = close_scorer,
    .prepare = prepare,
    .score = score,
    .search = search,
    .item_vectors = item_vectors,
};
