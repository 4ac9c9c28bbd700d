// KPRN (Wang et al., 2019): an LSTM reads the paths from the person to the item.
//
//     step  = [entity; its type; the link to the next entity]
//     s     = W₂·ReLU(W₁·h + b₁) + b₂           h is the state after a path's last step
//     score = log Σ weight·exp(s/γ)             over a sample of the paths
//
// A path's weight is the number of paths that it was sampled for, with hubs damped (web.h).
// A pair with no path gets a learnt floor, linear in the logarithm of the item's other fans. Paths
// spread too evenly and favour popular items, so by default the other pairs are sharpened: they
// gain learnt multiples of that logarithm and of their paths'.
// Serving runs the same forward pass on the items that the most paths lead to.
#include <math.h>

#include "core/models/choose.h"
#include "core/models/kprn/forward.h"
#include "core/models/kprn/learning.h"

// An explanation samples at least this many paths.
enum { PATHS_EXPLAINED = 48 };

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

typedef struct {
    Kprn *kprn;
    Graph graph;
    const float *popularity;
    float *appeal; // [n_items]; times the count of its paths, it orders an item as sharpening does
} Scorer;

typedef struct {
    const Scorer *scorer;
    const Kprn *kprn;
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

static float *appeal_of_items(const Kprn *kprn, const Rows *fans) {
    const float *facts = kprn->facts.values;
    float power = kprn->sharpen ? facts[FAME] / fmaxf(1 + facts[LOG_COUNT], 1) : 0;
    float *appeal = g_new(float, fans->count);
    for (Id item = 0; item < fans->count; item++)
        appeal[item] = powf(1 + (float)rows_length(fans, item), CLAMP(power, -1, 1));
    return appeal;
}

static void *open_scorer(const Setting *setting, Shelf *shelf) {
    Kprn *kprn = kprn_new((Supply){.stored = shelf}, setting->options, setting->n_users,
                          setting->n_nodes, setting->n_relations);
    Graph graph = open_graph(setting, shelf);
    if (shelf->failed) {
        kprn_free(kprn);
        return NULL;
    }
    kprn_walk_on(kprn, setting->likes, setting->fans, graph);
    Scorer scorer = {kprn, graph, setting->popularity, appeal_of_items(kprn, &setting->fans)};
    return g_memdup2(&scorer, sizeof scorer);
}

static void close_scorer(void *state) {
    Scorer *scorer = state;
    kprn_free(scorer->kprn);
    graph_clear(&scorer->graph);
    g_free(scorer->appeal);
    g_free(scorer);
}

static void *prepare(const void *state, const Taste *taste, Arena *arena) {
    const Scorer *scorer = state;
    const Kprn *kprn = scorer->kprn;
    Rng rng = kprn_rng(&(Tape){.arena = arena}, NO_ID);
    Query query = {scorer, kprn,
                   reach_new(&kprn->web, taste->user, taste->likes, NO_ID, &rng, arena)};
    return arena_copy(arena, &query, 1, sizeof query);
}

static void score(void *state, const Id *items, size_t count, float *scores, Arena *arena) {
    const Query *query = state;
    size_t at_once = PATHS_AT_ONCE / query->kprn->n_paths;
    for (size_t first = 0; first < count; first += at_once) {
        ArenaMark mark = arena_mark(arena);
        Tape tape = {.arena = arena};
        size_t pairs = MIN(at_once, count - first);
        Bundle bundle = bundle_new(&tape, pairs, query->kprn->n_paths);
        for (size_t pair = 0; pair < pairs; pair++)
            bundle_add(&bundle, query->kprn, &tape, query->reach, items[first + pair]);
        const Tensor *result = bundle_score(&bundle, query->kprn, &tape, 0);
        memcpy(scores + first, result->values, pairs * sizeof *scores);
        arena_rewind(arena, mark);
    }
}

static void search(void *state, Top *top, Arena *arena) {
    const Query *query = state;
    size_t n_items = query->kprn->web.fans.count;
    float *counts = arena_new0(arena, float, n_items);
    Rng rng = rng_new(0, 0);
    reach_spread(query->reach, counts, &rng, arena);
    // Popularity orders the items that no path reaches, and is too slight to move the others.
    for (size_t item = 0; item < n_items; item++)
        counts[item] =
            counts[item] * query->scorer->appeal[item] + query->scorer->popularity[item] * 1e-25F;
    Top shortlist = top_new(top->k + query->kprn->shortlist, top->mask, arena);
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
    Bundle bundle = bundle_new(&tape, 1, MAX(query->kprn->n_paths, PATHS_EXPLAINED));
    bundle_add(&bundle, query->kprn, &tape, query->reach, item);
    bundle_score(&bundle, query->kprn, &tape, 0);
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

const Model KPRN_MODEL = {
    .name = "kprn",
    .summary = "An LSTM over the paths from the user to the item; its paths are its reasons",
    .options = {OPTIONS, NETWORK_OPTIONS},
    .scores_cold_items = true,
    .network = &KPRN_NETWORK,
    .bytes_needed = kprn_bytes_needed,
    NETWORK_LEARNING,
    .open = open_scorer,
    .close = close_scorer,
    .prepare = prepare,
    .score = score,
    .search = search,
    .explain = explain,
};
