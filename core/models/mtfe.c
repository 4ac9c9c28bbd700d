// MTFE (Zhang, Wang, She and Gu): a person is their history, read at several scales of time.
//
//     o_l   = the mean of the item's sampled neighbours l hops away;  a like enters as v + o_1
//     user  = LSTM(likes) + LSTM_day(sums per day) + LSTM_week(sums per week)
//     u_s   = Σ a_m·V_m,  a = softmax_m(β·(QᵀK)[:,m])       over the last M likes
//     score = user·(v + Σ θ_l·o_l) + bias,  θ = softmax_l(u_s·o_l)
//
// The code works on an item's views c_l = v + o_l. The θ sum to 1 and a softmax ignores a shared
// term, so score = Σ θ_l·(user·c_l) + bias with θ = softmax_l(u_s·c_l). No item then scores above
// its best view, and a search needs only the items with a view that could enter the top.
#include <math.h>

#include "core/learn/hops.h"
#include "core/learn/network.h"
#include "core/learn/windows.h"
#include "core/math/combine.h"
#include "core/math/vector.h"
#include "core/models/supply.h"
#include "core/rank/dot_index.h"

enum { ATTENTION_LEARNT, ATTENTION_LATEST };
static const char *const ATTENTIONS[] = {"learnt", "latest", NULL};
static const char *const SCALE_NAMES[N_SCALES] = {"item_scale", "day_scale", "week_scale"};

// Every step moves the LSTMs, and only a few move any one vector.
static const float LSTM_PACE = 0.15F;

static const Option OPTIONS[] = {
    {"dimensions", OPTION_INTEGER, 32, 1, 256, .help = "The size of a vector, and of each LSTM"},
    {"hops", OPTION_INTEGER, AUTOMATIC, 0, MAX_BLENDED,
     .help = "L: how far from an item the graph is read. 2 with a graph. The paper uses 3"},
    {"neighbours", OPTION_INTEGER, 8, 1, 64, .help = "The most entities sampled at each hop"},
    {"window", OPTION_INTEGER, 50, 1, 1000, .help = "How many of the latest likes are read"},
    {"recent", OPTION_INTEGER, 20, 1, 200,
     .help = "M: how many of the latest likes attention sees. The paper uses 20 to 30"},
    {"attention", OPTION_CHOICE, ATTENTION_LEARNT, 0, ATTENTION_LATEST,
     "What asks in attention: a learnt mix of the recent likes, or the latest one", ATTENTIONS},
    {"item_scale", OPTION_FLAG, 1, 0, 1, .help = "Whether an LSTM reads the likes one by one"},
    {"day_scale", OPTION_FLAG, AUTOMATIC, 0, 1,
     .help = "Whether an LSTM reads the sums of days. On when the events have times"},
    {"week_scale", OPTION_FLAG, AUTOMATIC, 0, 1,
     .help = "Whether an LSTM reads the sums of weeks. On when the events have times"},
    {"item_bias", OPTION_FLAG, 1, 0, 1, .help = "Whether each item has a learnt bias"},
    {"dropout", OPTION_REAL, 0.3, 0, 0.9, .help = "The share of the inputs that training zeroes"},
    {"shuffle", OPTION_FLAG, 1, 0, 1,
     .help = "Whether histories with no times are put in a new order for each epoch"},
    {"epochs", OPTION_INTEGER, AUTOMATIC, 1, 100000,
     .help = "The most passes over the likes: 200, and fewer on large data"},
    {0},
};

typedef struct {
    size_t dim, n_views;
    uint32_t n_items, window, recent;
    bool scales[N_SCALES], learnt_attention;
    Parameter entities;
    Parameter biases; // may have no values
    Lstm lstms[N_SCALES];
    Parameter queries, keys, values, beta;
    Rows hops; // row item · n_views + l holds the item's neighbours l + 1 hops away
} Mtfe;

static Mtfe mtfe_new(Supply supply, const Options *options, uint32_t n_items, uint32_t n_nodes) {
    uint32_t dim = (uint32_t)options_get(options, "dimensions");
    Mtfe m = {.dim = dim,
              .n_items = n_items,
              .n_views =
                  options_get(options, "hops") > 1 ? (size_t)options_get(options, "hops") : 1,
              .window = (uint32_t)options_get(options, "window"),
              .recent = (uint32_t)options_get(options, "recent"),
              .learnt_attention = options_get(options, "attention") == ATTENTION_LEARNT};
    m.entities = supply_parameter(supply, (Parameter){"entities", n_nodes, dim, .spread = 0.05F});
    if (options_get(options, "item_bias") != 0)
        m.biases = supply_parameter(supply, (Parameter){"biases", n_items, .columns = 1});
    for (Scale scale = 0; scale < N_SCALES; scale++) {
        m.scales[scale] = options_get(options, SCALE_NAMES[scale]) != 0;
        if (m.scales[scale])
            m.lstms[scale] =
                supply_lstm(supply, (Parameter){SCALE_NAMES[scale], dim, dim,
                                                0.3F / sqrtf((float)dim), .pace = LSTM_PACE});
    }
    m.queries = supply_matrix(supply, "queries", dim, dim);
    m.keys = supply_matrix(supply, "keys", dim, dim);
    m.values = supply_matrix(supply, "values", dim, dim);
    m.beta = supply_parameter(supply, (Parameter){"beta", m.recent, 1, .spread = 0.1F});
    return m;
}

// ---- The forward pass

static Tensor *filled(Tape *tape, size_t rows, size_t columns, float value) {
    Tensor *tensor = tape_tensor(tape, rows, columns);
    for (size_t i = 0; i < rows * columns; i++)
        tensor->values[i] = value;
    return tensor;
}

// [count][dim]: view l of these items. `penalty` is that of each item.
static Tensor *item_view(const Mtfe *m, Tape *tape, size_t l, const Id *items, size_t count,
                         float penalty) {
    uint32_t *start = arena_new0(tape->arena, uint32_t, count + 1);
    for (size_t i = 0; i < count; i++)
        start[i + 1] = start[i] + rows_length(&m->hops, (Id)(items[i] * m->n_views + l));
    Id *nodes = arena_new(tape->arena, Id, start[count]);
    Tensor *table = tape_table(tape, &m->entities), *shares = tape_tensor(tape, start[count], 1);
    for (size_t i = 0; i < count; i++) {
        const Id *neighbours = rows_at(&m->hops, (Id)(items[i] * m->n_views + l));
        tape_penalise(table, items[i], penalty);
        for (uint32_t j = start[i]; j < start[i + 1]; j++) {
            nodes[j] = neighbours[j - start[i]];
            shares->values[j] = 1 / (float)(start[i + 1] - start[i]);
            tape_penalise(table, nodes[j], penalty * shares->values[j]);
        }
    }
    return tape_mix(tape, (Picks){table, items}, (Picks){table, nodes}, shares, start, count);
}

static Tensor *sum_up(Tape *tape, Tensor *x, const Stretches *stretches, Tensor *weights) {
    return tape_mix(tape, (Picks){0}, (Picks){x, stretches->positions}, weights, stretches->start,
                    stretches->count);
}

// `user` after each position that is asked about. `x` has a row for every position.
static Tensor *long_term(const Mtfe *m, Tape *tape, Tensor *x, const Timeline *timeline) {
    Tensor *user = filled(tape, timeline->last_only ? timeline->n_histories : x->rows, m->dim, 0);
    for (Scale scale = 0; scale < N_SCALES; scale++) {
        if (!m->scales[scale])
            continue;
        Periods periods = timeline_periods(timeline, scale, tape->arena);
        Tensor *ones = filled(tape, periods.sums.start[periods.sums.count], 1, 1);
        Tensor *sums = sum_up(tape, x, &periods.sums, ones);
        Tensor *states = tape_lstm(tape, &m->lstms[scale], sums, periods.parents);
        user = tape_add(tape, user, 1, tape_gather(tape, states, periods.asked, periods.n_asked));
    }
    return user;
}

// u_s likewise. Q, K and V are linear in x, so the three matrices apply to one mix of the recent
// likes each, and not to every one of them.
static Tensor *short_term(const Mtfe *m, Tape *tape, Tensor *x, const Timeline *timeline) {
    Stretches recent = timeline_recent(timeline, m->recent, tape->arena);
    size_t total = recent.start[recent.count];
    Id *askers = arena_new(tape->arena, Id, total), *ages = arena_new(tape->arena, Id, total);
    Tensor *beta = filled(tape, total, 1, 0);
    for (Id asker = 0; asker < recent.count; asker++) {
        uint32_t latest = recent.start[asker + 1] - 1;
        for (uint32_t j = recent.start[asker]; j <= latest; j++) {
            askers[j] = asker;
            ages[j] = latest - j;
        }
        beta->values[latest] = 1 / sqrtf((float)m->dim);
    }
    if (m->learnt_attention)
        beta = tape_cells(tape, tape_parameter(tape, &m->beta), ages, total);

    Tensor *mixed = sum_up(tape, x, &recent, beta);
    Tensor *query = tape_linear(tape, mixed, tape_parameter(tape, &m->queries), NULL);
    Tensor *probe = tape_cross(tape, query, tape_parameter(tape, &m->keys));
    Tensor *logits = tape_dots(tape, (Picks){probe, askers}, (Picks){x, recent.positions}, total);
    Tensor *attended =
        sum_up(tape, x, &recent, tape_softmax(tape, logits, recent.start, recent.count));
    return tape_linear(tape, attended, tape_parameter(tape, &m->values), NULL);
}

// `recent` is NULL where there is one view, and so nothing for it to choose.
typedef struct {
    Tensor *user, *recent;
} Person;

static Person read_history(const Mtfe *m, Tape *tape, Tensor *x, const Timeline *timeline) {
    Tensor *user = long_term(m, tape, x, timeline);
    return (Person){user, m->n_views > 1 ? short_term(m, tape, x, timeline) : NULL};
}

// ---- Learning

typedef struct {
    Mtfe m;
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
static Tensor *score_items(const Mtfe *m, Tape *tape, Person person, const Id *items, size_t count,
                           bool crossed) {
    float penalty = (float)person.user->rows / (float)(count * m->n_views);
    Tensor *values[MAX_BLENDED], *gates[MAX_BLENDED];
    for (size_t l = 0; l < m->n_views; l++) {
        Tensor *view = item_view(m, tape, l, items, count, penalty);
        values[l] = products(tape, person.user, view, crossed);
        gates[l] = person.recent ? products(tape, person.recent, view, crossed) : NULL;
    }
    Tensor *bias =
        m->biases.values ? tape_gather(tape, tape_table(tape, &m->biases), items, count) : NULL;
    return tape_blend(tape, values, gates, m->n_views, bias);
}

// [positions][negatives]. All positions share them, and a small catalogue is taken whole.
static Tensor *score_negatives(const Net *net, Tape *tape, Person person, const Lines *lines) {
    uint32_t n_items = net->m.n_items;
    size_t count = MIN(net->negatives, n_items);
    Id *items = arena_new(tape->arena, Id, count);
    for (Id j = 0; j < count; j++)
        items[j] = count == n_items ? j : rng_below(&tape->rng, n_items);
    Tensor *scores = score_items(&net->m, tape, person, items, count, true);
    lines_bar_likes(lines, items, count, scores->values);
    return scores;
}

// [positions][1]: an item that the user was shown and ignored, where there is one.
static Tensor *score_ignored(const Mtfe *m, Tape *tape, Person person, const Lines *lines) {
    Id *items = arena_new(tape->arena, Id, lines->count);
    for (size_t at = 0; at < lines->count; at++)
        items[at] = lines->ignored[at] == NO_ID ? lines->targets[at] : lines->ignored[at];
    Tensor *scores = score_items(m, tape, person, items, lines->count, false);
    for (size_t at = 0; at < lines->count; at++)
        if (lines->ignored[at] == NO_ID)
            scores->values[at] = -INFINITY;
    return scores;
}

static void learn(const void *state, Tape *tape, const uint32_t *examples, size_t count) {
    const Net *net = state;
    const Mtfe *m = &net->m;
    Lines lines = windows_lay_out(&net->windows, examples, count, &tape->rng, tape->arena);
    Tensor *x = item_view(m, tape, 0, lines.inputs, lines.count, 1);
    Person person = read_history(m, tape, tape_dropout(tape, x, net->dropout), &lines.timeline);

    Tensor *scores = score_items(m, tape, person, lines.targets, lines.count, false);
    if (lines.ignored)
        scores = tape_beside(tape, scores, score_ignored(m, tape, person, &lines));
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
static void start_as_running_sum(const Mtfe *m) {
    Scale finest = 0;
    while (finest < N_SCALES && !m->scales[finest])
        finest++;
    for (size_t i = 0; finest < N_SCALES && i < m->dim; i++) {
        m->lstms[finest].input.values[(i * N_GATES + GATE_CELL) * m->dim + i] += 2;
        m->lstms[finest].bias.values[GATE_FORGET * m->dim + i] = 2;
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
    net->m = mtfe_new((Supply){.fresh = parameters}, options, data->n_items, data->graph.n_nodes);
    start_as_running_sum(&net->m);
    uint32_t width = hops > 0 ? (uint32_t)options_get(options, "neighbours") : 0;
    net->m.hops = hops_sample(data, net->m.n_views, width, rng_next(&parameters->rng));
    net->negatives = (size_t)options_settle(options, "negatives", 128);
    net->loss = (Loss)options_get(options, "loss");
    net->dropout = (float)options_get(options, "dropout");
    net->windows = (Windows){net->m.window, .shuffle = options_get(options, "shuffle") != 0};
    plan->part = (size_t)ceil(256 / CLAMP(per_user, 1, 0.8 * net->m.window));
    return net;
}

static void destroy(void *state) {
    Net *net = state;
    rows_clear(&net->m.hops);
    windows_clear(&net->windows);
    g_free(net);
}

static void freeze(void *state, const Dataset *learnt, Pool *pool, Arrays *arrays) {
    (void)learnt, (void)pool;
    const Rows *hops = &((const Net *)state)->m.hops;
    arrays_add_ragged(arrays, "hops", ARRAY_ID, hops->count, hops->start, hops->ids);
}

static size_t bytes_needed(const Dataset *data, const Options *options) {
    size_t dim = (size_t)options_get(options, "dimensions");
    double hops = options_get(options, "hops");
    size_t views = data->n_items * (isnan(hops) ? 2 : (size_t)MAX(hops, 1));
    return network_bytes(data, data->graph.n_nodes * dim) +
           views * (5 * dim + 8 * (size_t)options_get(options, "neighbours"));
}

// ---- Serving

typedef struct {
    Mtfe m;
    float *views; // [n_views][n_items][dim]
    DotIndex *indexes[MAX_BLENDED];
} Scorer;

typedef struct {
    const Scorer *scorer;
    const float *user, *recent;
    Top *top;    // during a search...
    size_t view; // ...through this view
} Query;

static float *view_of(const Scorer *scorer, size_t l, Id item) {
    return scorer->views + (l * scorer->m.n_items + item) * scorer->m.dim;
}

static void *open_scorer(const Setting *setting, Shelf *shelf) {
    Mtfe m =
        mtfe_new((Supply){.stored = shelf}, setting->options, setting->n_items, setting->n_nodes);
    m.hops = shelf_rows(shelf, "hops", (uint32_t)(setting->n_items * m.n_views), setting->n_nodes);
    if (shelf->failed)
        return NULL;
    Scorer *scorer = g_new(Scorer, 1);
    *scorer = (Scorer){m, .views = g_new(float, (m.hops.count * m.dim))};
    g_auto(Arena) arena = {0};
    for (size_t l = 0; l < m.n_views; l++) {
        for (Id item = 0; item < setting->n_items; item++) {
            const Tensor *view = item_view(&m, &(Tape){.arena = &arena}, l, &item, 1, 0);
            memcpy(view_of(scorer, l, item), view->values, m.dim * sizeof(float));
            arena_reset(&arena);
        }
        scorer->indexes[l] =
            dot_index_new(view_of(scorer, l, 0), m.biases.values, setting->n_items, m.dim);
    }
    return scorer;
}

static void close_scorer(void *state) {
    Scorer *scorer = state;
    for (size_t l = 0; l < scorer->m.n_views; l++)
        dot_index_free(scorer->indexes[l]);
    g_free(scorer->views);
    g_free(scorer);
}

static void *prepare(const void *state, const Taste *taste, Arena *arena) {
    const Scorer *scorer = state;
    const Mtfe *m = &scorer->m;
    const float *nobody = arena_new0(arena, float, m->dim);
    Query query = {scorer, nobody, .recent = nobody};
    uint32_t count = (uint32_t)MIN(taste->likes.count, m->window);
    if (count > 0) {
        size_t skipped = taste->likes.count - count;
        Timeline timeline = {1, (uint32_t[]){0, count},
                             taste->likes.times ? taste->likes.times + skipped : NULL, true};
        Tape tape = {.arena = arena};
        Tensor *views = tape_constant(&tape, scorer->views, scorer->m.n_items, m->dim);
        Tensor *x = tape_gather(&tape, views, taste->likes.items + skipped, count);
        Person person = read_history(m, &tape, x, &timeline);
        query.user = person.user->values;
        query.recent = person.recent ? person.recent->values : nobody;
    }
    return arena_copy(arena, &query, 1, sizeof query);
}

// Also tells which view suits the user best.
VECTORISED static float score_item(const Query *query, Id item, size_t *best) {
    const Mtfe *m = &query->scorer->m;
    float values[MAX_BLENDED], theta[MAX_BLENDED];
    *best = 0;
    for (size_t l = 0; l < m->n_views; l++) {
        values[l] = vector_dot(query->user, view_of(query->scorer, l, item), m->dim);
        theta[l] = vector_dot(query->recent, view_of(query->scorer, l, item), m->dim);
        *best = values[l] > values[*best] ? l : *best;
    }
    vector_softmax(theta, m->n_views);
    float score = m->biases.values ? m->biases.values[item] : 0;
    for (size_t l = 0; l < m->n_views; l++)
        score += theta[l] * values[l];
    return score;
}

static void score(void *query, const Id *items, size_t count, float *scores, Arena *arena) {
    (void)arena;
    size_t best;
    for (size_t i = 0; i < count; i++)
        scores[i] = score_item(query, items[i], &best);
}

// An item may turn up through several views, and only its best one offers it.
static void visit(void *state, Id item) {
    const Query *query = state;
    if (!mask_allows(query->top->mask, item))
        return;
    size_t best;
    float exact = score_item(query, item, &best);
    if (best == query->view)
        top_insert_allowed(query->top, item, exact);
}

static void search(void *state, Top *top, Arena *arena) {
    Query *query = state;
    query->top = top;
    for (query->view = 0; query->view < query->scorer->m.n_views; query->view++)
        dot_index_visit(query->scorer->indexes[query->view], query->user, &top->floor, visit, query,
                        arena);
}

static const float *item_vectors(const void *state, size_t *size) {
    const Scorer *scorer = state;
    *size = scorer->m.dim;
    return scorer->views;
}

static const Network NETWORK = {.create = create,
                                .destroy = destroy,
                                .use = use,
                                .deal = deal,
                                .learn = learn,
                                .freeze = freeze};

const Model MTFE_MODEL = {
    .name = "mtfe",
    .summary = "LSTMs over a history's likes, days and weeks; for when order matters",
    .options = {OPTIONS, NETWORK_OPTIONS},
    .scores_cold_items = true,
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
