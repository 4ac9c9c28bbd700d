// Knowledge graph convolution (Wang et al., 2019): the layers of convolution.h, with
//
//     w(v,e) = softmax over the sampled neighbours e of u·r(v,e)
//     score  = u·x
//
// A user thus weighs kinds of fact, such as directors against genres.
#include "core/models/convolution.h"

static const Option OPTIONS[] = {CONVOLUTION_OPTIONS(0.003), {0}};

// There are far fewer relations than edges, so each u·r is taken once.
static Tensor *attend(const Convolution *net, Tape *tape, Tensor *users, const Level *level) {
    Tensor *logits = tape_cross(tape, users, tape_parameter(tape, &net->embeddings.relations));
    uint32_t *cells = arena_new(tape->arena, uint32_t, level->count);
    for (size_t i = 0; i < level->count; i++)
        cells[i] = level->runs[i] * (uint32_t)logits->columns + level->relations[i];
    return tape_cells(tape, logits, cells, level->count);
}

static const Variant KGCN = {.uses_relations = true, .attend = attend};

static void *create(const Lesson *lesson, Parameters *parameters, Plan *plan) {
    return convolution_create(&KGCN, lesson, parameters, plan);
}

static void *open_scorer(const Setting *setting, Shelf *shelf) {
    return convolution_open(&KGCN, setting, shelf);
}

static const Network NETWORK = {.create = create, CONVOLUTION_NETWORK};

const Model KGCN_MODEL = {
    .name = "kgcn",
    .summary = "Knowledge graph convolution, with each user's attention on relations",
    .options = {OPTIONS, EMBEDDING_OPTIONS, NETWORK_OPTIONS},
    .network = &NETWORK,
    .open = open_scorer,
    CONVOLUTION_MODEL,
};
