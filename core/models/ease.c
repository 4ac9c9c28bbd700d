// EASE (Steck, 2019): every item is a ridge regression on all the others, and a user's scores are
// the sum of the weights from their likes. The graph's entities join the users as observers:
//
//     G = Xᵀ·D·X + graph_weight·F·Fᵀ,    penalties = regularisation + dropout·diag(G)
//
// X is users by items, D discounts long histories, and F is items by entities.
#include "core/models/ease.h"

#include <math.h>

#include "core/learn/exam.h"
#include "core/math/vector.h"
#include "core/models/links/facts.h"
#include "core/models/links/regression.h"

extern const Model EASE_MODEL;

const Option EASE_OPTIONS[] = {
    {"regularisation", OPTION_REAL, AUTOMATIC, 0.001, 1e9,
     "The ridge penalty on the item-to-item weights", NULL},
    {"dropout", OPTION_REAL, 0.6, 0, 100,
     "More penalty on an item for each user who likes it; 0 in the paper", NULL},
    {"history_discount", OPTION_REAL, 0.3, 0, 1,
     "A user counts for their number of likes to the minus this power; 0 in the paper", NULL},
    {"graph_weight", OPTION_REAL, AUTOMATIC, 0, 1e9,
     "How many users in common it is worth to have the same facts; 0 in the paper", NULL},
    {"dense_items", OPTION_INTEGER, AUTOMATIC, 0, 40000,
     "This many of the most liked items are solved exactly, and the rest sparsely", NULL},
    {"links", OPTION_INTEGER, 512, 1, 40000, "The most weights kept from one item", NULL},
    {0},
};

// Starting points, which follow the length of a history.
static const double LEAST_PENALTY = 60;
static const double PENALTY_PER_LIKE = 2.5;
static const double GRAPH_SHARE = 0.05;

static const uint32_t ALWAYS_DENSE = 1024;
static const uint32_t MOST_DENSE = 8192;

// The starting points hold well where histories are long. There, settings are searched only if a
// fit adds up few pairs of likes. With short histories, it is unless the catalogue is very large.
static const double FEW_PAIRS = 3e7;
static const double LONG_HISTORY = 40;
static const uint32_t MOST_SEARCHED_ITEMS = 200000;
enum { SEARCH_USERS = 10000, SEARCH_STEPS = 3 };

// Among items that a history says nothing about, the more popular come first.
static const float POPULARITY_SHARE = 1e-5F;

// ---- Fitting

// What each user's likes are multiplied by, so that a like counts once on average.
static float *user_scales(const Dataset *data, double discount) {
    float *scales = g_new(float, data->n_users + 1UL);
    double total = 0;
    for (Id user = 0; user < data->n_users; user++) {
        uint32_t length = rows_length(&data->likes, user);
        scales[user] = (float)pow(MAX(length, 1), -discount);
        total += (double)scales[user] * length;
    }
    for (Id user = 0; user < data->n_users; user++)
        scales[user] = (float)sqrt(scales[user] * (rows_total(&data->likes) + 1.0) / (total + 1));
    return scales;
}

// Items by users, and then by entities.
static SparseMatrix observations(const Dataset *data, const SparseMatrix *facts,
                                 const Options *options) {
    g_autofree float *scales = user_scales(data, options_get(options, "history_discount"));
    float fact_scale = (float)sqrt(options_get(options, "graph_weight"));
    g_auto(SparseMatrix) fans =
        sparse_matrix_transpose(&(SparseMatrix){data->likes, data->weights}, data->n_items);
    SparseMatrix all =
        sparse_matrix_new(data->n_items, (size_t)rows_total(&fans.rows) + rows_total(&facts->rows));
    uint32_t total = 0;
    for (Id item = 0; item < data->n_items; item++) {
        for (uint32_t at = fans.rows.start[item]; at < fans.rows.start[item + 1]; at++) {
            all.rows.ids[total] = fans.rows.ids[at];
            all.values[total++] = scales[fans.rows.ids[at]] * fans.values[at];
        }
        uint32_t end = fact_scale > 0 ? facts->rows.start[item + 1] : 0;
        for (uint32_t at = facts->rows.start[item]; at < end; at++) {
            all.rows.ids[total] = data->n_users + facts->rows.ids[at];
            all.values[total++] = fact_scale * facts->values[at];
        }
        all.rows.start[item + 1] = total;
    }
    return all;
}

bool ease_links(const Lesson *lesson, const Dataset *data, const SparseMatrix *facts,
                SparseMatrix *links, Error *error) {
    const Options *options = lesson->options;
    double penalty = options_get(options, "regularisation");
    double dropout = options_get(options, "dropout");
    g_auto(SparseMatrix) observed = observations(data, facts, options);
    g_autofree float *penalties = g_new(float, data->n_items);
    for (Id item = 0; item < data->n_items; item++) {
        const float *values = sparse_matrix_values(&observed, item);
        penalties[item] =
            (float)(penalty +
                    dropout * vector_dot(values, values, rows_length(&observed.rows, item)));
    }
    Regression regression = {.observed = &observed,
                             .n_observers = data->n_users + data->graph.n_nodes,
                             .penalties = penalties,
                             .dense_items = (uint32_t)options_get(options, "dense_items"),
                             .seconds = options_get(options, "max_seconds"),
                             .quota = link_quota(data, (size_t)options_get(options, "links"))};
    return regression_links(&regression, lesson->pool, lesson->watch, links, error);
}

// ---- Choosing the settings

static double usual_length(const Dataset *data) {
    return (double)rows_total(&data->likes) / MAX(data->n_users, 1);
}

// What the Gram matrix takes to add up.
static double pairs_of_likes(const Dataset *data) {
    double pairs = 0;
    for (Id user = 0; user < data->n_users; user++)
        pairs += pow(rows_length(&data->likes, user), 2) / 2;
    return pairs;
}

// The exact solution pays where likes are dense, so inverting gets as long as adding up takes.
static uint32_t dense_items_for(const Dataset *data, double max_seconds) {
    double earned = CLAMP(cbrt(32 * pairs_of_likes(data)), ALWAYS_DENSE, MOST_DENSE);
    // A slow core inverts this many in a tenth of the time allowed.
    double affordable = cbrt(2e9 * max_seconds);
    return MIN(data->n_items, (uint32_t)MIN(earned, affordable));
}

static bool is_worth_searching(const Dataset *data, double dense_items) {
    return data->n_items <= MOST_SEARCHED_ITEMS && dense_items <= 4 * ALWAYS_DENSE &&
           (usual_length(data) < LONG_HISTORY || pairs_of_likes(data) < FEW_PAIRS);
}

typedef struct {
    Lesson lesson;
    SparseMatrix facts, links;
} Student;

typedef struct {
    const Lesson *lesson;
    const SparseMatrix *facts;
    Exam exam;
    Marks best;
} Search;

static bool sit(Search *search, Marks *marks, Error *error) {
    const Lesson *lesson = search->lesson;
    Student student = {0};
    if (!ease_links(lesson, lesson->train, search->facts, &student.links, error))
        return false;
    g_autoptr(Candidate) candidate =
        candidate_new(&EASE_MODEL, &student, lesson->train, lesson->options, error);
    sparse_matrix_clear(&student.links);
    return candidate && exam_sit(&search->exam, &EASE_MODEL, candidate->scorer, lesson->pool,
                                 lesson->watch, marks, error);
}

// By about one standard error: the starting points are good, and validation is noisy.
static bool is_clearly_better(const Marks *marks, const Marks *best, size_t users) {
    g_autofree double *gains = g_new(double, users);
    for (size_t i = 0; i < users; i++)
        gains[i] = marks->ndcg[i] - best->ndcg[i];
    Estimate gain = estimate_mean(gains, users);
    return gain.mean + gain.low > 0;
}

// Multiplies an option by `factor` for as long as that helps.
static bool climb(Search *search, const char *name, double factor, bool *moved, Error *error) {
    Options *options = search->lesson->options;
    double reserve = 0.75 * options_get(options, "max_seconds");
    for (int step = 0; step < SEARCH_STEPS && !watch_time_is_up(search->lesson->watch, reserve);
         step++) {
        double before = options_get(options, name);
        options_set(options, name, before * factor);
        g_auto(Marks) marks = {0};
        if (!sit(search, &marks, error))
            return false;
        if (!is_clearly_better(&marks, &search->best, search->exam.n_users)) {
            options_set(options, name, before);
            break;
        }
        Marks beaten = search->best;
        search->best = marks;
        marks = beaten;
        *moved = true;
    }
    return true;
}

static bool search_options(const Lesson *lesson, const SparseMatrix *facts,
                           const char *const *names, size_t count, Error *error) {
    uint64_t seed = (uint64_t)options_get(lesson->options, "seed");
    Search search = {
        lesson, facts, exam_new(lesson->train, lesson->validation, 20, SEARCH_USERS, seed), {0}};
    bool measurable = search.exam.n_users >= 100 && count > 0;
    bool sound = !measurable || sit(&search, &search.best, error);
    for (size_t i = 0; measurable && sound && i < count; i++) {
        bool moved = false;
        sound = climb(&search, names[i], 2.5, &moved, error) &&
                (moved || climb(&search, names[i], 0.4, &moved, error));
    }
    marks_clear(&search.best);
    exam_clear(&search.exam);
    return sound;
}

bool ease_settle(const Lesson *lesson, const SparseMatrix *facts, Error *error) {
    Options *options = lesson->options;
    bool has_facts = rows_total(&facts->rows) > 0;
    const char *open[2];
    size_t n_open = 0;
    if (isnan(options_get(options, "regularisation")))
        open[n_open++] = "regularisation";
    if (isnan(options_get(options, "graph_weight")) && has_facts)
        open[n_open++] = "graph_weight";

    double length = usual_length(lesson->all);
    options_settle(options, "regularisation", round(LEAST_PENALTY + PENALTY_PER_LIKE * length));
    options_settle(options, "graph_weight",
                   has_facts ? ceil(10 * GRAPH_SHARE * pow(length, 1.5)) / 10 : 0);
    double dense = options_settle(
        options, "dense_items", dense_items_for(lesson->all, options_get(options, "max_seconds")));
    return !is_worth_searching(lesson->all, dense) ||
           search_options(lesson, facts, open, n_open, error);
}

// ---- Learning

size_t ease_bytes_needed(const Dataset *data, const Options *options) {
    double dense = options_get(options, "dense_items");
    size_t observed = (size_t)rows_total(&data->likes) + data->graph.start[data->n_items];
    uint32_t head =
        isnan(dense) ? dense_items_for(data, options_get(options, "max_seconds")) : (uint32_t)dense;
    return regression_bytes(data->n_items, observed, head) + 8 * observed +
           2 * link_quota_bytes(data, (size_t)options_get(options, "links"));
}

static void dismiss(void *pointer) {
    Student *student = pointer;
    sparse_matrix_clear(&student->facts);
    sparse_matrix_clear(&student->links);
    g_free(student);
}

static void *study(const Lesson *lesson, Error *error) {
    Student *student = g_new(Student, 1);
    *student = (Student){.lesson = *lesson, .facts = facts_new(lesson->all)};
    watch_report(lesson->watch, (Progress){.stage = "solving ease", .fraction = 0.1});
    if (ease_settle(lesson, &student->facts, error) &&
        ease_links(lesson, lesson->train, &student->facts, &student->links, error))
        return student;
    dismiss(student);
    return NULL;
}

static bool absorb(void *pointer, Error *error) {
    Student *student = pointer;
    sparse_matrix_clear(&student->links);
    return ease_links(&student->lesson, student->lesson.all, &student->facts, &student->links,
                      error);
}

static void freeze(void *pointer, Arrays *arrays) {
    links_store(&((Student *)pointer)->links, "links", arrays);
}

// ---- Serving

typedef struct {
    uint32_t n_items;
    SparseMatrix links;
    float *priors; // [n_items]
    Id *by_popularity;
} Scorer;

typedef struct {
    const Scorer *scorer;
    Tally tally;
    float n_likes;
} Query;

static void *open_scorer(const Setting *setting, Shelf *shelf) {
    Scorer scorer = {setting->n_items,
                     links_open(shelf, "links", setting->n_items, setting->n_items), NULL, NULL};
    if (shelf->failed)
        return NULL;
    scorer.by_popularity = order_descending(setting->popularity, setting->n_items);
    scorer.priors = g_new(float, setting->n_items + 1UL);
    for (Id item = 0; item < setting->n_items; item++)
        scorer.priors[item] = POPULARITY_SHARE * log1pf(fabsf(setting->popularity[item]));
    return g_memdup2(&scorer, sizeof scorer);
}

static void close_scorer(void *pointer) {
    Scorer *scorer = pointer;
    g_free(scorer->priors);
    g_free(scorer->by_popularity);
    g_free(scorer);
}

static void *prepare(const void *pointer, const Taste *taste, Arena *arena) {
    const Scorer *scorer = pointer;
    WeightedLikes likes = likes_read(&taste->likes, (Reading){1, SIZE_MAX}, arena);
    size_t terms = links_terms(&scorer->links, &likes);
    Query query = {scorer, tally_new(scorer->n_items, 1, terms, terms, arena), (float)likes.count};
    links_add(&scorer->links, &likes, &query.tally, 0);
    return arena_copy(arena, &query, 1, sizeof query);
}

static float score_of(const Query *query, Id item) {
    return query->tally.sums[tally_slot(&query->tally, item)] + query->scorer->priors[item];
}

static void score(void *query, const Id *items, size_t count, float *scores,
                  G_GNUC_UNUSED Arena *arena) {
    for (size_t i = 0; i < count; i++)
        scores[i] = score_of(query, items[i]);
}

static void search(void *pointer, Top *top, G_GNUC_UNUSED Arena *arena) {
    const Query *query = pointer;
    const Scorer *scorer = query->scorer;
    const Tally *tally = &query->tally;
    float best_prior = scorer->n_items ? scorer->priors[scorer->by_popularity[0]] : 0;
    for (uint32_t slot = 0; slot < tally->count; slot++)
        if ((tally->sums[slot] + best_prior >= top->floor) & (tally->sums[slot] != 0))
            top_offer(top, tally_id(tally, slot), score_of(query, tally_id(tally, slot)));
    for (Id rank = 0; rank < scorer->n_items; rank++) {
        Id item = scorer->by_popularity[rank];
        if (scorer->priors[item] < top->floor)
            break;
        if (tally->sums[tally_slot(tally, item)] == 0)
            top_offer(top, item, scorer->priors[item]);
    }
}

// The scores crowd around zero with a long tail, and log-odds follow their logarithm. They also
// grow with the history, which would make every item unlikely for a visitor.
static void click(void *query, const Id *items, size_t count, float *logits, Arena *arena) {
    score(query, items, count, logits, arena);
    float scale = 2000 / (1 + ((const Query *)query)->n_likes);
    for (size_t i = 0; i < count; i++)
        logits[i] = asinhf(scale * logits[i]);
}

const Model EASE_MODEL = {
    .name = "ease",
    .summary = "Item-to-item ridge regression in closed form, with the graph as extra evidence",
    .options = {EASE_OPTIONS},
    .scores_cheaply = true,
    .bytes_needed = ease_bytes_needed,
    .study = study,
    .absorb = absorb,
    .freeze = freeze,
    .dismiss = dismiss,
    .open = open_scorer,
    .close = close_scorer,
    .prepare = prepare,
    .score = score,
    .search = search,
    .click = click,
};
