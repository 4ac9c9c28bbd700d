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
#include "core/math/combine.h"
#include "core/math/vector.h"
#include "core/models/mtfe/forward.h"
#include "core/models/mtfe/learning.h"
#include "core/rank/dot_index.h"

static const char *const ATTENTIONS[] = {"learnt", "latest", NULL};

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
    Mtfe mtfe;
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
    return scorer->views + (l * scorer->mtfe.n_items + item) * scorer->mtfe.dim;
}

static void *open_scorer(const Setting *setting, Shelf *shelf) {
    Mtfe mtfe =
        mtfe_new((Supply){.stored = shelf}, setting->options, setting->n_items, setting->n_nodes);
    mtfe.hops =
        shelf_rows(shelf, "hops", (uint32_t)(setting->n_items * mtfe.n_views), setting->n_nodes);
    if (shelf->failed)
        return NULL;
    Scorer *scorer = g_new(Scorer, 1);
    *scorer = (Scorer){mtfe, .views = g_new(float, (mtfe.hops.count * mtfe.dim))};
    g_auto(Arena) arena = {0};
    for (size_t l = 0; l < mtfe.n_views; l++) {
        for (Id item = 0; item < setting->n_items; item++) {
            const Tensor *view = mtfe_item_view(&mtfe, &(Tape){.arena = &arena}, l, &item, 1, 0);
            memcpy(view_of(scorer, l, item), view->values, mtfe.dim * sizeof(float));
            arena_reset(&arena);
        }
        scorer->indexes[l] =
            dot_index_new(view_of(scorer, l, 0), mtfe.biases.values, setting->n_items, mtfe.dim);
    }
    return scorer;
}

static void close_scorer(void *state) {
    Scorer *scorer = state;
    for (size_t l = 0; l < scorer->mtfe.n_views; l++)
        dot_index_free(scorer->indexes[l]);
    g_free(scorer->views);
    g_free(scorer);
}

static void *prepare(const void *state, const Taste *taste, Arena *arena) {
    const Scorer *scorer = state;
    const Mtfe *mtfe = &scorer->mtfe;
    const float *nobody = arena_new0(arena, float, mtfe->dim);
    Query query = {scorer, nobody, .recent = nobody};
    uint32_t count = (uint32_t)MIN(taste->likes.count, mtfe->window);
    if (count > 0) {
        size_t skipped = taste->likes.count - count;
        Timeline timeline = {1, (uint32_t[]){0, count},
                             taste->likes.times ? taste->likes.times + skipped : NULL, true};
        Tape tape = {.arena = arena};
        Tensor *views = tape_constant(&tape, scorer->views, scorer->mtfe.n_items, mtfe->dim);
        Tensor *x = tape_gather(&tape, views, taste->likes.items + skipped, count);
        Person person = mtfe_read_history(mtfe, &tape, x, &timeline);
        query.user = person.user->values;
        query.recent = person.recent ? person.recent->values : nobody;
    }
    return arena_copy(arena, &query, 1, sizeof query);
}

// Also tells which view suits the user best.
VECTORISED static float score_item(const Query *query, Id item, size_t *best) {
    const Mtfe *mtfe = &query->scorer->mtfe;
    float values[MAX_BLENDED], theta[MAX_BLENDED];
    *best = 0;
    for (size_t l = 0; l < mtfe->n_views; l++) {
        values[l] = vector_dot(query->user, view_of(query->scorer, l, item), mtfe->dim);
        theta[l] = vector_dot(query->recent, view_of(query->scorer, l, item), mtfe->dim);
        *best = values[l] > values[*best] ? l : *best;
    }
    vector_softmax(theta, mtfe->n_views);
    float score = mtfe->biases.values ? mtfe->biases.values[item] : 0;
    for (size_t l = 0; l < mtfe->n_views; l++)
        score += theta[l] * values[l];
    return score;
}

static void score(void *query, const Id *items, size_t count, float *scores,
                  G_GNUC_UNUSED Arena *arena) {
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
    for (query->view = 0; query->view < query->scorer->mtfe.n_views; query->view++)
        dot_index_visit(query->scorer->indexes[query->view], query->user, &top->floor, visit, query,
                        arena);
}

static const float *item_vectors(const void *state, size_t *size) {
    const Scorer *scorer = state;
    *size = scorer->mtfe.dim;
    return scorer->views;
}

const Model MTFE_MODEL = {
    .name = "mtfe",
    .summary = "LSTMs over a history's likes, days and weeks; for when order matters",
    .options = {OPTIONS, NETWORK_OPTIONS},
    .scores_cold_items = true,
    .scores_cheaply = true,
    .network = &MTFE_NETWORK,
    .bytes_needed = mtfe_bytes_needed,
    NETWORK_LEARNING,
    .open = open_scorer,
    .close = close_scorer,
    .prepare = prepare,
    .score = score,
    .search = search,
    .item_vectors = item_vectors,
};
