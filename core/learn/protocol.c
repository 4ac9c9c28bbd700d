#include "core/learn/protocol.h"

#include "core/base/rng.h"
#include "core/learn/split.h"

const char *const PROTOCOL_NAMES[] = {"time",      "random",    "last", "clicks",
                                      "new-items", "new-users", NULL};

enum { FIFTHS = 5, VISITOR_KNOWN = 5, VISITOR_FEWEST = 8 };

// What becomes of a like. An UNUSED or TOLD one is not taught either.
typedef enum { TAUGHT, HELD, UNUSED, TOLD } Fate;

// Gives `wanted` of the `count` likes this fate, at random.
static void draw(uint8_t *fates, uint32_t count, uint32_t wanted, Fate fate, Rng *rng) {
    for (uint32_t i = 0; i < count && wanted; i++) {
        if (rng_below(rng, count - i) < wanted) {
            fates[i] = fate;
            wanted--;
        }
    }
}

static bool is_made_new(const Dataset *data, Id item, uint64_t seed) {
    Rng rng = rng_new(seed + 1, item);
    return graph_degree(&data->graph, item) > 0 && rng_below(&rng, FIFTHS) == 0;
}

// A new item has not been shown either.
static void forget_showings_of_new_items(Dataset *data, uint64_t seed) {
    size_t kept = 0;
    for (size_t i = 0; i < data->n_impressions; i++)
        if (!is_made_new(data, data->impressions[i].item, seed))
            data->impressions[kept++] = data->impressions[i];
    data->n_impressions = kept;
}

static void decide_fates(const Dataset *data, Protocol protocol, Id user, uint64_t seed,
                         uint8_t *fates) {
    static const Fate BY_FIFTH[FIFTHS] = {HELD, UNUSED, TAUGHT, TAUGHT, TAUGHT};
    uint32_t count = rows_length(&data->likes, user);
    // Another stream than that of split_validation, which has the same seed.
    Rng rng = rng_new(mix64(seed), user);
    switch (protocol) {
    case PROTOCOL_TIME:
    case PROTOCOL_LAST: {
        uint32_t latest = protocol == PROTOCOL_TIME ? MAX(count / FIFTHS, 1) : 1;
        if (count > 1)
            memset(fates + count - latest, HELD, latest);
        break;
    }
    case PROTOCOL_RANDOM:
        draw(fates, count, count / FIFTHS, HELD, &rng);
        break;
    case PROTOCOL_CLICKS:
        for (uint32_t i = 0; i < count; i++)
            fates[i] = BY_FIFTH[rng_below(&rng, FIFTHS)];
        break;
    case PROTOCOL_NEW_ITEMS:
        for (uint32_t i = 0; i < count; i++)
            fates[i] = is_made_new(data, rows_at(&data->likes, user)[i], seed) ? HELD : TAUGHT;
        break;
    case PROTOCOL_NEW_USERS:
        if (count >= VISITOR_FEWEST && rng_below(&rng, FIFTHS) == 0)
            draw(memset(fates, HELD, count), count, VISITOR_KNOWN, TOLD, &rng);
        break;
    case PROTOCOL_GIVEN: // trial_given makes that trial
        break;
    }
}

// Training cuts its validation part off what is taught, usually with the same seed. With the same
// draws as well, it would look for the very impressions that the trial has taken.
static Split split_for_trial(const Dataset *data, const bool *held, uint64_t seed) {
    return split_marked(data, held, mix64(~seed));
}

// The likes with this fate are the `held` side, but the TAUGHT ones are the `train` side.
static Split split_by_fate(const Dataset *data, const uint8_t *fates, Fate fate, uint64_t seed) {
    uint32_t count = rows_total(&data->likes);
    g_autofree bool *marks = g_new(bool, count + 1UL);
    for (uint32_t at = 0; at < count; at++)
        marks[at] = fate == TAUGHT ? fates[at] != TAUGHT : fates[at] == fate;
    return split_for_trial(data, marks, seed);
}

bool trial_cut(const Dataset *data, Protocol protocol, uint64_t seed, Trial *trial, Error *error) {
    bool ordered = protocol == PROTOCOL_TIME || protocol == PROTOCOL_LAST;
    if (ordered && !data->times)
        return error_set(error, ERROR_CONFLICT,
                         "the protocol \"%s\" needs events with times, and most of these have "
                         "none; use \"random\"",
                         PROTOCOL_NAMES[protocol]);
    if (protocol == PROTOCOL_NEW_ITEMS && graph_is_empty(&data->graph))
        return error_set(error, ERROR_CONFLICT,
                         "the protocol \"new-items\" needs a graph; import items or triples");
    g_autofree uint8_t *fates = g_new0(uint8_t, rows_total(&data->likes) + 1UL);
    for (Id user = 0; user < data->n_users; user++)
        decide_fates(data, protocol, user, seed, fates + data->likes.start[user]);

    Dataset whole = *data;
    whole.times = ordered ? data->times : NULL;
    g_auto(Split) taught = split_by_fate(&whole, fates, TAUGHT, seed);
    g_auto(Split) held = split_by_fate(&whole, fates, HELD, seed);
    *trial = (Trial){.taught = g_steal_pointer(&taught.train), .held = g_steal_pointer(&held.held)};
    trial->known = trial->taught;
    if (protocol == PROTOCOL_NEW_ITEMS)
        forget_showings_of_new_items(trial->taught, seed);
    if (protocol == PROTOCOL_NEW_USERS) {
        g_auto(Split) told = split_by_fate(&whole, fates, TOLD, seed);
        trial->known = g_steal_pointer(&told.held);
    }
    return true;
}

static gint compare_pairs(gconstpointer left, gconstpointer right) {
    const Like *a = left, *b = right;
    if (a->user != b->user)
        return a->user < b->user ? -1 : 1;
    return (a->item > b->item) - (a->item < b->item);
}

Trial trial_given(const Dataset *data, const Like *test, size_t count, uint64_t seed) {
    g_autofree Like *sorted = g_new(Like, count + 1);
    memcpy(sorted, test, count * sizeof *test);
    qsort(sorted, count, sizeof *sorted, compare_pairs);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++)
        if (!distinct || compare_pairs(&sorted[distinct - 1], &sorted[i]) != 0)
            sorted[distinct++] = sorted[i];

    g_autofree bool *tested = g_new(bool, rows_total(&data->likes) + 1UL);
    for (Id user = 0; user < data->n_users; user++)
        for (uint32_t at = data->likes.start[user]; at < data->likes.start[user + 1]; at++)
            tested[at] = bsearch(&(Like){.user = user, .item = data->likes.ids[at]}, sorted,
                                 distinct, sizeof *sorted, compare_pairs) != NULL;
    g_auto(Split) split = split_for_trial(data, tested, seed);
    Dataset *taught = g_steal_pointer(&split.train);
    Graph none = graph_new(data->n_items, 0, NULL, 0);
    return (Trial){taught, taught,
                   dataset_new(data->n_users, data->n_items, sorted, distinct, none)};
}

void dataset_shuffle_graph(Dataset *data, uint64_t seed) {
    Graph *graph = &data->graph;
    g_autofree Id *renamed = g_new(Id, graph->n_nodes + 1UL);
    for (Id node = 0; node < graph->n_nodes; node++)
        renamed[node] = node;
    Rng rng = rng_new(seed, NO_ID);
    rng_shuffle(&rng, renamed, data->n_items);

    g_autofree Triple *triples = g_new(Triple, graph->start[graph->n_nodes] + 1UL);
    size_t count = 0;
    for (Id node = 0; node < graph->n_nodes; node++)
        for (const Edge *edge = graph_edges(graph, node); edge < graph_edges(graph, node + 1);
             edge++)
            if (!edge->backward)
                triples[count++] = (Triple){renamed[node], edge->relation, renamed[edge->node]};
    Graph shuffled = graph_new(graph->n_nodes, graph->n_relations, triples, count);
    graph_clear(graph);
    *graph = shuffled;
}

void trial_clear(Trial *trial) {
    if (trial->known != trial->taught)
        dataset_free(trial->known);
    dataset_free(trial->taught);
    dataset_free(trial->held);
    *trial = (Trial){0};
}
