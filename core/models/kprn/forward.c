#include "core/models/kprn/forward.h"

#include <math.h>

#include "core/math/combine.h"
#include "core/math/operations.h"

// Any other entity has the type TYPE_REACHED + r, where relation r leads to it most often.
enum { TYPE_USER, TYPE_ITEM, TYPE_REACHED };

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

Kprn *kprn_new(Supply supply, const Options *options, uint32_t n_users, uint32_t n_nodes,
               uint32_t n_relations) {
    uint32_t dim = (uint32_t)options_get(options, "dimensions");
    uint32_t tag = (uint32_t)options_get(options, "tag_dimensions");
    uint32_t hidden = (uint32_t)options_get(options, "hidden");
    uint32_t n_types = TYPE_REACHED + n_relations, n_links = LINK_TRIPLE + 2 * n_relations;
    Kprn *kprn = g_new0(Kprn, 1);
    kprn->users = supply_parameter(supply, (Parameter){"users", n_users, dim, .per_user = true});
    kprn->entities = supply_parameter(supply, (Parameter){"entities", n_nodes, .columns = dim});
    kprn->types = supply_parameter(supply, (Parameter){"types", n_types, tag, .spread = 0.5F});
    kprn->links = supply_parameter(supply, (Parameter){"links", n_links, tag, .spread = 0.5F});
    kprn->lstm = supply_lstm(
        supply, (Parameter){"lstm", dim + 2 * tag, hidden, .spread = 1 / sqrtf((float)hidden)});
    kprn->dense = supply_matrix(supply, "dense", hidden, hidden);
    kprn->dense_bias = supply_parameter(supply, (Parameter){"dense_bias", 1, .columns = hidden});
    kprn->output = supply_matrix(supply, "output", hidden, 1);
    kprn->output_bias = supply_parameter(supply, (Parameter){"output_bias", 1, .columns = 1});
    kprn->facts = supply_parameter(supply, (Parameter){"facts", N_FACTS, 1, .pace = 3});
    kprn->options = options;
    kprn->n_paths = (size_t)options_get(options, "paths");
    kprn->shortlist = (size_t)options_get(options, "shortlist");
    kprn->gamma = (float)options_get(options, "gamma");
    kprn->sharpen = options_get(options, "sharpen") != 0;
    kprn->link_vectors = options_get(options, "link_vectors") != 0;
    return kprn;
}

void kprn_walk_on(Kprn *kprn, Rows likes, Rows fans, Graph graph) {
    web_clear(&kprn->web);
    kprn->web = web_new(likes, fans, graph, (uint32_t)options_get(kprn->options, "path_nodes"),
                        (float)options_get(kprn->options, "damping"));
    if (!kprn->node_types)
        kprn->node_types = find_types(&graph, fans.count);
}

void kprn_free(void *state) {
    Kprn *kprn = state;
    web_clear(&kprn->web);
    g_free(kprn->node_types);
    g_free(kprn);
}

// ---- The forward pass

Bundle bundle_new(Tape *tape, size_t pairs, size_t most_paths) {
    return (Bundle){.most_paths = most_paths,
                    .start = arena_new0(tape->arena, uint32_t, pairs + 1),
                    .paths = arena_new(tape->arena, Path, (pairs * most_paths)),
                    .weights = arena_new(tape->arena, float, (pairs * most_paths)),
                    .facts = tape_tensor(tape, pairs, N_FACTS)};
}

Rng kprn_rng(Tape *tape, Id purpose) {
    return rng_new(tape->gradients ? rng_next(&tape->rng) : 0, purpose);
}

void bundle_add(Bundle *bundle, const Kprn *kprn, Tape *tape, const Reach *reach, Id item) {
    size_t pair = bundle->pairs++;
    uint32_t first = bundle->start[pair];
    Rng rng = kprn_rng(tape, item);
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
    bool sharpened = count > 0 && kprn->sharpen;
    facts[NO_PATH] = count == 0;
    facts[NO_PATH_FAME] = count == 0 ? fame : 0;
    facts[LOG_COUNT] = sharpened ? logf(total * (float)kprn->web.fans.count) : 0;
    facts[FAME] = sharpened ? fame : 0;
}

// The LSTM's inputs, a row for each step.
typedef struct {
    size_t count;
    Id *users, *entities, *types, *links, *parents;
    Id *ends; // by path
} Steps;

static Id add_step(const Kprn *kprn, Steps *steps, const Path *path, size_t at, Id parent) {
    Id row = (Id)steps->count++, vertex = path->vertices[at], n_nodes = kprn->entities.rows;
    bool is_node = vertex < n_nodes, is_stranger = vertex == web_user_vertex(&kprn->web, NO_ID);
    steps->users[row] = is_node || is_stranger ? NO_ID : vertex - n_nodes;
    steps->entities[row] = is_node ? vertex : NO_ID;
    steps->types[row] = is_node ? kprn->node_types[vertex] : TYPE_USER;
    steps->links[row] = kprn->link_vectors ? path->links[at] : NO_ID;
    steps->parents[row] = parent;
    return row;
}

// A step that was laid out lately. Two may share a slot, and the later one then stays.
typedef struct {
    Id parent, vertex, link, row;
} KnownStep;

enum { KNOWN_STEPS = 1024 };

static Id share_step(const Kprn *kprn, Steps *steps, KnownStep *known, const Path *path, size_t at,
                     Id parent) {
    Id vertex = path->vertices[at], link = path->links[at];
    KnownStep *slot = &known[(mix64((uint64_t)parent << 32 | vertex) + link) % KNOWN_STEPS];
    if (slot->parent != parent || slot->vertex != vertex || slot->link != link)
        *slot = (KnownStep){parent, vertex, link, add_step(kprn, steps, path, at, parent)};
    return slot->row;
}

// All the paths of one person share their first step. With `share_more`, those that go on alike
// share the next ones too.
static Steps lay_out(const Kprn *kprn, const Path *paths, size_t count, bool share_more,
                     Arena *arena) {
    Steps steps = {.ends = arena_new(arena, Id, count)};
    Id **columns[] = {&steps.users, &steps.entities, &steps.types, &steps.links, &steps.parents};
    for (size_t c = 0; c < G_N_ELEMENTS(columns); c++)
        *columns[c] = arena_new(arena, Id, (count * MAX_PATH_NODES));
    // Zeroed slots match nothing: only a last step has LINK_NONE, and that is never shared.
    KnownStep *known = share_more ? arena_new0(arena, KnownStep, KNOWN_STEPS) : NULL;
    Id first = NO_ID;
    for (size_t p = 0; p < count; p++) {
        const Path *path = &paths[p];
        if (p == 0 || path->vertices[0] != paths[p - 1].vertices[0])
            first = add_step(kprn, &steps, path, 0, NO_ID);
        Id row = first;
        for (size_t at = 1; at < path->length; at++)
            row = known && at + 1 < path->length ? share_step(kprn, &steps, known, path, at, row)
                                                 : add_step(kprn, &steps, path, at, row);
        steps.ends[p] = row;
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

Tensor *bundle_score(const Bundle *bundle, const Kprn *kprn, Tape *tape, float penalty) {
    size_t n_paths = bundle->start[bundle->pairs];
    // A shared step would be penalised once, and not for each of its paths.
    Steps steps = lay_out(kprn, bundle->paths, n_paths, penalty == 0, tape->arena);
    Tensor *users = look_up(tape, &kprn->users, steps.users, steps.count, penalty);
    Tensor *entities = look_up(tape, &kprn->entities, steps.entities, steps.count, penalty);
    Tensor *types = look_up(tape, &kprn->types, steps.types, steps.count, 0);
    Tensor *links = look_up(tape, &kprn->links, steps.links, steps.count, 0);
    Tensor *x =
        tape_beside(tape, tape_add(tape, entities, 1, users), tape_beside(tape, types, links));

    Tensor *h =
        tape_gather(tape, tape_lstm(tape, &kprn->lstm, x, steps.parents), steps.ends, n_paths);
    Tensor *inner = tape_relu(tape, layer(tape, h, &kprn->dense, &kprn->dense_bias));
    Tensor *s = layer(tape, inner, &kprn->output, &kprn->output_bias);
    Tensor *pooled =
        tape_log_sum(tape, s, 1 / kprn->gamma, bundle->weights, bundle->start, bundle->pairs);
    return tape_add(tape, pooled, 1,
                    tape_linear(tape, bundle->facts, tape_parameter(tape, &kprn->facts), NULL));
}
