#include "core/models/mtfe/learning.h"

#include <math.h>

#include "core/math/combine.h"
#include "core/models/mtfe/forward.h"
#include "core/models/mtfe/hops.h"
#include "core/models/mtfe/windows.h"

typedef struct {
    Mtfe mtfe;
    Windows windows;
    float dropout;
    Loss loss;
    size_t negatives;
} Net;

static Tensor *products(Tape *tape, Tensor *people, Tensor *items, bool crossed) {
    return crossed ? tape_cross(tape, people, items)
                   : tape_dots(tape, (Picks){people, NULL}, (Picks){items, NULL}, items->rows);
}

// The scores of every item at every position if `crossed`, else of each at its own position.
static Tensor *score_items(const Mtfe *mtfe, Tape *tape, Person person, const Id *items,
                           size_t count, bool crossed) {
    float penalty = (float)person.user->rows / (float)(count * mtfe->n_views);
    Tensor *values[MAX_BLENDED], *gates[MAX_BLENDED];
    for (size_t l = 0; l < mtfe->n_views; l++) {
        Tensor *view = mtfe_item_view(mtfe, tape, l, items, count, penalty);
        values[l] = products(tape, person.user, view, crossed);
        gates[l] = person.recent ? products(tape, person.recent, view, crossed) : NULL;
    }
    Tensor *bias = mtfe->biases.values
                       ? tape_gather(tape, tape_table(tape, &mtfe->biases), items, count)
                       : NULL;
    return tape_blend(tape, values, gates, mtfe->n_views, bias);
}

// [positions][negatives]. All positions share them, and a small catalogue is taken whole.
static Tensor *score_negatives(const Net *net, Tape *tape, Person person, const Lines *lines) {
    uint32_t n_items = net->mtfe.n_items;
    size_t count = MIN(net->negatives, n_items);
    Id *items = arena_new(tape->arena, Id, count);
    for (Id j = 0; j < count; j++)
        items[j] = count == n_items ? j : rng_below(&tape->rng, n_items);
    Tensor *scores = score_items(&net->mtfe, tape, person, items, count, true);
    lines_bar_likes(lines, items, count, scores->values);
    return scores;
}

// [positions][1]: an item that the user was shown and ignored, where there is one.
static Tensor *score_ignored(const Mtfe *mtfe, Tape *tape, Person person, const Lines *lines) {
    Id *items = arena_new(tape->arena, Id, lines->count);
    for (size_t at = 0; at < lines->count; at++)
        items[at] = lines->ignored[at] == NO_ID ? lines->targets[at] : lines->ignored[at];
    Tensor *scores = score_items(mtfe, tape, person, items, lines->count, false);
    for (size_t at = 0; at < lines->count; at++)
        if (lines->ignored[at] == NO_ID)
            scores->values[at] = -INFINITY;
    return scores;
}

static void learn(const void *state, Tape *tape, const uint32_t *examples, size_t count) {
    const Net *net = state;
    const Mtfe *mtfe = &net->mtfe;
    Lines lines = windows_lay_out(&net->windows, examples, count, &tape->rng, tape->arena);
    Tensor *x = mtfe_item_view(mtfe, tape, 0, lines.inputs, lines.count, 1);
    Person person =
        mtfe_read_history(mtfe, tape, tape_dropout(tape, x, net->dropout), &lines.timeline);

    Tensor *scores = score_items(mtfe, tape, person, lines.targets, lines.count, false);
    if (lines.ignored)
        scores = tape_beside(tape, scores, score_ignored(mtfe, tape, person, &lines));
    scores = tape_beside(tape, scores, score_negatives(net, tape, person, &lines));

    uint32_t *start = arena_new0(tape->arena, uint32_t, lines.count + 1);
    float *weights = arena_new(tape->arena, float, (lines.count * scores->columns));
    for (size_t at = 0; at < lines.count; at++) {
        weights[start[at]] = lines.weights[at];
        start[at + 1] = start[at] + (uint32_t)scores->columns;
    }
    tape_loss(tape, net->loss, scores, &(Targets){lines.count, start, NULL, weights});
}

static size_t deal(void *net, Rng *rng) {
    return windows_deal(&((Net *)net)->windows, rng);
}

static void use(void *net, const Sampler *sampler) {
    windows_use(&((Net *)net)->windows, sampler);
}

// Starts the finest scale near a plain sum of its inputs, so that the vectors learn from the first
// step. From a random start they wait for the LSTM, which meanwhile overfits.
static void start_as_running_sum(const Mtfe *mtfe) {
    Scale finest = 0;
    while (finest < N_SCALES && !mtfe->scales[finest])
        finest++;
    for (size_t i = 0; finest < N_SCALES && i < mtfe->dim; i++) {
        mtfe->lstms[finest].input.values[(i * N_GATES + GATE_CELL) * mtfe->dim + i] += 2;
        mtfe->lstms[finest].bias.values[GATE_FORGET * mtfe->dim + i] = 2;
    }
}

static void *create(const Lesson *lesson, Parameters *parameters, Plan *plan) {
    Options *options = lesson->options;
    const Dataset *data = lesson->train;
    double likes = rows_total(&data->likes), per_user = likes / data->n_users;
    size_t hops = (size_t)options_settle(options, "hops", graph_is_empty(&data->graph) ? 0 : 2);
    options_settle(options, "day_scale", data->times != NULL);
    options_settle(options, "week_scale", data->times != NULL);
    options_settle(options, "epochs", CLAMP(round(4e7 / likes), 10, 200));
    options_settle(options, "learning_rate", 0.015);
    options_settle(options, "regularisation", 2 / (per_user + 3));
    options_settle(options, "batch_size", ceil(3 * sqrt(likes)));

    Net *net = g_new0(Net, 1);
    net->mtfe =
        mtfe_new((Supply){.fresh = parameters}, options, data->n_items, data->graph.n_nodes);
    start_as_running_sum(&net->mtfe);
    uint32_t width = hops > 0 ? (uint32_t)options_get(options, "neighbours") : 0;
    net->mtfe.hops = hops_sample(data, net->mtfe.n_views, width, rng_next(&parameters->rng));
    net->negatives = (size_t)options_settle(options, "negatives", 128);
    net->loss = (Loss)options_get(options, "loss");
    net->dropout = (float)options_get(options, "dropout");
    net->windows = (Windows){net->mtfe.window, .shuffle = options_get(options, "shuffle") != 0};
    plan->part = (size_t)ceil(256 / CLAMP(per_user, 1, 0.8 * net->mtfe.window));
    return net;
}

static void destroy(void *state) {
    Net *net = state;
    rows_clear(&net->mtfe.hops);
    windows_clear(&net->windows);
    g_free(net);
}

static void freeze(void *state, G_GNUC_UNUSED const Dataset *learnt, G_GNUC_UNUSED Pool *pool,
                   Arrays *arrays) {
    const Rows *hops = &((const Net *)state)->mtfe.hops;
    arrays_add_ragged(arrays, "hops", ARRAY_ID, hops->count, hops->start, hops->ids);
}

size_t mtfe_bytes_needed(const Dataset *data, const Options *options) {
    size_t dim = (size_t)options_get(options, "dimensions");
    double hops = options_get(options, "hops");
    size_t views = data->n_items * (isnan(hops) ? 2 : (size_t)MAX(hops, 1));
    return network_bytes(data, data->graph.n_nodes * dim) +
           views * (5 * dim + 8 * (size_t)options_get(options, "neighbours"));
}

const Network MTFE_NETWORK = {.create = create,
                              .destroy = destroy,
                              .use = use,
                              .deal = deal,
                              .learn = learn,
                              .freeze = freeze};
