// Graph attention convolution with a re-encoded user (Chai and Zhang): the layers of convolution.h,
// with
//
//     w(v,e) = softmax over the sampled neighbours e of u·e
//     u'     = ReLU([x; u]·W1 + b1)·W2 + b2
//     score  = u'·x
//
// A user thus weighs single facts, such as one director against another.
#include "core/models/convolution.h"

static const Option OPTIONS[] = {
    CONVOLUTION_OPTIONS(0.0005),
    {"reencode", OPTION_FLAG, 1, 0, 1, "Re-encodes the user for each item; else the score is u.x",
     NULL},
    {"hidden", OPTION_INTEGER, 64, 1, 1024, "Size of the re-encoder's hidden layer", NULL},
    {0},
};

// W1 is kept in two halves, so that the user's half is applied once for all their items.
enum { W1_ITEM, W1_USER, B1, W2, B2 };

static void supply_encoder(Convolution *net, Supply supply, const Options *options) {
    uint32_t size = (uint32_t)net->embeddings.size;
    uint32_t hidden = (uint32_t)options_get(options, "hidden");
    const float noise = 0.01F;
    const Parameter shapes[] = {
        [W1_ITEM] = {"encoder_item", size, hidden, noise, .pace = net->pace},
        [W1_USER] = {"encoder_user", size, hidden, noise, .pace = net->pace},
        [B1] = {"encoder_bias", 1, hidden, .pace = net->pace},
        [W2] = {"decoder", hidden, size, noise, .pace = net->pace},
        [B2] = {"decoder_bias", 1, size, .pace = net->pace},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
        net->own[i] = supply_parameter(supply, shapes[i]);

    // It starts close to u' = u, as ReLU(u) - ReLU(-u).
    for (size_t unit = 0; supply.fresh && unit < MIN(hidden, 2 * size); unit++) {
        float sign = unit % 2 ? -1 : 1;
        net->own[W1_USER].values[unit / 2 * hidden + unit] += sign;
        net->own[W2].values[unit * size + unit / 2] += sign;
    }
}

static Tensor *attend(const Convolution *net, Tape *tape, Tensor *users, const Level *level) {
    Tensor *nodes = tape_table(tape, &net->embeddings.nodes);
    return tape_dots(tape, (Picks){users, level->runs}, (Picks){nodes, level->nodes}, level->count);
}

static Tensor *reencode(const Convolution *net, Tape *tape, Tensor *users, const Id *runs,
                        Tensor *x) {
    Tensor *own[MAX_OWN_PARAMETERS];
    for (size_t i = 0; i < MAX_OWN_PARAMETERS; i++)
        own[i] = tape_parameter(tape, &net->own[i]);
    Tensor *of_user = tape_linear(tape, users, own[W1_USER], own[B1]);
    Tensor *of_item = tape_linear(tape, x, own[W1_ITEM], NULL);
    Tensor *hidden = tape_add(tape, of_item, 1, tape_gather(tape, of_user, runs, x->rows));
    return tape_linear(tape, tape_relu(tape, hidden), own[W2], own[B2]);
}

static const Variant *variant_of(const Options *options) {
    static const Variant WHOLE = {.supply = supply_encoder, .attend = attend, .encode = reencode};
    static const Variant ATTENTION_ONLY = {.attend = attend};
    return options_get(options, "reencode") != 0 ? &WHOLE : &ATTENTION_ONLY;
}

static void *create(const Lesson *lesson, Parameters *parameters, Plan *plan) {
    return convolution_create(variant_of(lesson->options), lesson, parameters, plan);
}

static void *open_scorer(const Setting *setting, Shelf *shelf) {
    return convolution_open(variant_of(setting->options), setting, shelf);
}

static const Network NETWORK = {.create = create, CONVOLUTION_NETWORK};

const Model GACN_MODEL = {
    .name = "gacn",
    .summary = "Graph convolution with attention on each neighbour, and a user re-encoded per item",
    .options = {OPTIONS, EMBEDDING_OPTIONS, NETWORK_OPTIONS},
    .network = &NETWORK,
    .open = open_scorer,
    CONVOLUTION_MODEL,
};
