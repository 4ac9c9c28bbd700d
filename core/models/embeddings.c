#include "core/models/embeddings.h"

#include <math.h>

#include "core/learn/numbering.h"
#include "core/math/vector.h"
#include "core/models/choose.h"

const Option EMBEDDING_OPTIONS[] = {
    {"dimensions", OPTION_INTEGER, 64, 1, 512, "Size of every vector", NULL},
    {"neighbours", OPTION_INTEGER, AUTOMATIC, 1, MAX_NEIGHBOURS, "Neighbours sampled for each node",
     NULL},
    {"hops", OPTION_INTEGER, 1, 1, MAX_HOPS, "How far from an item the graph is read", NULL},
    {"graph_penalty", OPTION_REAL, 0.25, 0, 100,
     "Regularisation of an item's neighbours together, relative to its own", NULL},
    {"attention_penalty", OPTION_REAL, 0.5, 0, 100,
     "Regularisation of the relations together, relative to a user's; more evens attention out",
     NULL},
    {"epochs", OPTION_INTEGER, AUTOMATIC, 1, 100000, "The most passes over the likes", NULL},
    {0},
};

static const float STARTING_SPREAD = 0.05F;
static const double LIKES_STUDIED = 8e7; // over all epochs, by default
enum { EXPLAINED_LIKES = 256 };          // reasons start from the latest likes only

size_t embeddings_bytes(const Dataset *data, const Options *options) {
    size_t rows = (size_t)data->n_users + data->graph.n_nodes + data->n_items / 2;
    return network_bytes(data, rows * (size_t)options_get(options, "dimensions"));
}

static Embeddings take_tables(Supply supply, const Setting *sizes, bool relations) {
    uint32_t size = (uint32_t)options_get(sizes->options, "dimensions");
    Embeddings embeddings = {
        .size = size,
        .hops = (size_t)options_get(sizes->options, "hops"),
        .most_neighbours = (size_t)fmin(options_get(sizes->options, "neighbours"), MAX_NEIGHBOURS),
        .n_items = sizes->n_items,
        .attention_penalty = (float)options_get(sizes->options, "attention_penalty"),
        .graph_penalty = (float)options_get(sizes->options, "graph_penalty")};
    Parameter shape = {.columns = size, .spread = STARTING_SPREAD};
    shape.name = "nodes";
    shape.rows = sizes->n_nodes;
    embeddings.nodes = supply_parameter(supply, shape);
    if (relations) // at zero, attention starts even
        embeddings.relations =
            supply_parameter(supply, (Parameter){"relations", sizes->n_relations, .columns = size});
    shape.name = "users";
    shape.rows = sizes->n_users;
    shape.per_user = true;
    embeddings.users = supply_parameter(supply, shape);
    return embeddings;
}

// The penalty erases every pattern whose singular value, in the normalised matrix of likes, is
// below its weight. So the weight is the largest value that chance alone gives such a matrix, but
// stays well under the value that popularity has.
static double fitting_regularisation(const Dataset *data) {
    double likes = rows_total(&data->likes), users = 0, squares = 0;
    for (Id user = 0; user < data->n_users; user++)
        users += rows_length(&data->likes, user) > 0;
    for (Id item = 0; item < data->n_items; item++)
        squares += pow(rows_length(&data->fans, item), 2);
    double chance = sqrt(users / likes) + sqrt(data->n_items / likes);
    double popularity = sqrt(squares * data->n_items) / likes;
    return round(1000 * fmin(chance, 0.5 * popularity)) / 1000;
}

Embeddings embeddings_create(const Lesson *lesson, Parameters *parameters, bool relations) {
    const Dataset *data = lesson->train;
    options_settle(lesson->options, "regularisation", fitting_regularisation(data));
    // A user's vector moves once for each of their groups. So only long histories can afford large
    // groups, which save work, and short ones need long steps.
    double history = (double)rows_total(&data->likes) / data->n_users;
    options_settle(lesson->options, "group", round(CLAMP(history / 8, 8, 24)));
    options_settle(lesson->options, "learning_rate", history < 20 ? 0.02 : 0.01);
    // The graph adds little to an item that hundreds of people like, and large data needs few
    // passes.
    double likes = rows_total(&data->likes);
    options_settle(lesson->options, "neighbours", likes / data->n_items > 300 ? 4 : 8);
    options_settle(lesson->options, "epochs", round(CLAMP(LIKES_STUDIED / likes, 3, 200)));
    Setting sizes = {.options = lesson->options,
                     .n_users = data->n_users,
                     .n_items = data->n_items,
                     .n_nodes = data->graph.n_nodes,
                     .n_relations = data->graph.n_relations};
    Embeddings embeddings = take_tables((Supply){.fresh = parameters}, &sizes, relations);
    embeddings.neighbours =
        neighbours_sample(data, (uint32_t)embeddings.most_neighbours, rng_next(&parameters->rng));
    return embeddings;
}

const float *embeddings_freeze(const Embeddings *embeddings, const Dataset *learnt,
                               Arrays *arrays) {
    const Rows *nodes = &embeddings->neighbours.nodes;
    arrays_add_ragged(arrays, "neighbours", ARRAY_ID, nodes->count, nodes->start, nodes->ids);
    arrays_add(arrays, "links", ARRAY_ID, rows_total(nodes), 1, embeddings->neighbours.links);

    size_t size = embeddings->size;
    float *typical =
        arrays_add(arrays, "typical_user", ARRAY_FLOAT, 1, (uint32_t)size, NULL)->values;
    for (Id user = 0; user < learnt->n_users; user++)
        vector_add(typical,
                   (float)rows_length(&learnt->likes, user) / (float)rows_total(&learnt->likes),
                   embeddings->users.values + user * size, size);
    return typical;
}

Embeddings embeddings_open(const Setting *setting, Shelf *shelf, bool relations) {
    Embeddings embeddings = take_tables((Supply){.stored = shelf}, setting, relations);
    Rows nodes = shelf_rows(shelf, "neighbours", setting->n_nodes, setting->n_nodes);
    if (shelf->failed)
        return embeddings;
    bool within = true;
    for (Id node = 0; node < nodes.count; node++)
        within &= rows_length(&nodes, node) <= embeddings.most_neighbours;
    shelf_require(shelf, "neighbours", within, "has more in a row than its option allows");
    const Id *links =
        shelf_ids(shelf, "links", rows_total(&nodes), 1, 2 * setting->n_relations, false);
    embeddings.neighbours = (Neighbours){nodes, (Id *)links};
    return embeddings;
}

Tensor *embeddings_users(const Embeddings *embeddings, Tape *tape, const Batch *batch,
                         size_t rows) {
    Tensor *table = tape_table(tape, &embeddings->users);
    float likes = 0;
    for (size_t run = 0; run < batch->targets.runs; run++) {
        tape_penalise(table, batch->users[run], (float)batch->targets.liked[run]);
        likes += (float)batch->targets.liked[run];
    }
    Tensor *relations = tape_table(tape, &embeddings->relations);
    for (Id relation = 0; relation < relations->rows; relation++)
        tape_penalise(relations, relation,
                      embeddings->attention_penalty * likes / (float)relations->rows);
    Id *users = arena_new(tape->arena, Id, rows);
    for (size_t row = 0; row < rows; row++)
        users[row] = row < batch->targets.runs ? batch->users[row] : NO_ID;
    return tape_gather(tape, table, users, rows);
}

void embeddings_penalise(const Embeddings *embeddings, Tensor *nodes, Id item, float share) {
    const Rows *neighbours = &embeddings->neighbours.nodes;
    uint32_t count = rows_length(neighbours, item);
    tape_penalise(nodes, item, share);
    float part = embeddings->graph_penalty * share / (float)MAX(count, 1);
    for (uint32_t i = 0; i < count; i++)
        tape_penalise(nodes, rows_at(neighbours, item)[i], part);
}

// How a node is reached from the likes: it is one, or it is a sampled neighbour of one.
typedef struct {
    Id like;
    uint32_t place; // of the edge in the sample, or NO_ID
} Approach;

struct Explainer {
    const Neighbours *neighbours;
    Numbering reached;
    Approach *approaches; // by number
};

Explainer *explainer_new(const Embeddings *embeddings, Likes likes, Arena *arena) {
    const Rows *sample = &embeddings->neighbours.nodes;
    size_t count = MIN(likes.count, EXPLAINED_LIKES);
    size_t most = count * (1 + embeddings->most_neighbours);
    const Id *latest = likes.items + (likes.count - count);
    Explainer *explainer = arena_new(arena, Explainer, 1);
    *explainer = (Explainer){&embeddings->neighbours, numbering_new(most, arena),
                             arena_new(arena, Approach, most)};
    // A later like overwrites an earlier one, and a shorter path a longer one.
    for (size_t i = 0; i < count; i++)
        for (uint32_t at = sample->start[latest[i]]; at < sample->start[latest[i] + 1]; at++)
            explainer->approaches[numbering_add(&explainer->reached, sample->ids[at])] =
                (Approach){latest[i], at};
    for (size_t i = 0; i < count; i++)
        explainer->approaches[numbering_add(&explainer->reached, latest[i])] =
            (Approach){latest[i], NO_ID};
    return explainer;
}

size_t explainer_reasons(const Explainer *explainer, Id item, const float *weights, Reason *reasons,
                         size_t most) {
    const Neighbours *sample = explainer->neighbours;
    Reason found[MAX_NEIGHBOURS];
    size_t count = 0, first = sample->nodes.start[item];
    for (size_t i = 0; i < rows_length(&sample->nodes, item); i++) {
        Edge edge = neighbours_edge(sample, first + i);
        uint32_t number = numbering_find(&explainer->reached, edge.node);
        if (number == NO_ID || explainer->approaches[number].like == item || !(weights[i] > 0))
            continue;
        Approach approach = explainer->approaches[number];
        Reason *reason = &found[count++];
        *reason = (Reason){.from = approach.like, .weight = weights[i]};
        if (approach.place != NO_ID)
            reason->steps[reason->n_steps++] = neighbours_edge(sample, approach.place);
        reason->steps[reason->n_steps++] =
            (Edge){.node = item, .relation = edge.relation, .backward = !edge.backward};
    }
    return choose_reasons(found, count, reasons, most);
}
