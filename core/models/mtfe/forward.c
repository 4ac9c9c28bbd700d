#include "core/models/mtfe/forward.h"

#include <math.h>

#include "core/math/operations.h"

static const char *const SCALE_NAMES[N_SCALES] = {"item_scale", "day_scale", "week_scale"};

// Every step moves the LSTMs, and only a few move any one vector.
static const float LSTM_PACE = 0.15F;

Mtfe mtfe_new(Supply supply, const Options *options, uint32_t n_items, uint32_t n_nodes) {
    uint32_t dim = (uint32_t)options_get(options, "dimensions");
    double hops = options_get(options, "hops");
    Mtfe mtfe = {.dim = dim,
                 .n_items = n_items,
                 .n_views = hops > 1 ? (size_t)hops : 1,
                 .window = (uint32_t)options_get(options, "window"),
                 .recent = (uint32_t)options_get(options, "recent"),
                 .learnt_attention = options_get(options, "attention") == ATTENTION_LEARNT};
    mtfe.entities =
        supply_parameter(supply, (Parameter){"entities", n_nodes, dim, .spread = 0.05F});
    if (options_get(options, "item_bias") != 0)
        mtfe.biases = supply_parameter(supply, (Parameter){"biases", n_items, .columns = 1});
    for (Scale scale = 0; scale < N_SCALES; scale++) {
        mtfe.scales[scale] = options_get(options, SCALE_NAMES[scale]) != 0;
        if (mtfe.scales[scale])
            mtfe.lstms[scale] =
                supply_lstm(supply, (Parameter){SCALE_NAMES[scale], dim, dim,
                                                0.3F / sqrtf((float)dim), .pace = LSTM_PACE});
    }
    mtfe.queries = supply_matrix(supply, "queries", dim, dim);
    mtfe.keys = supply_matrix(supply, "keys", dim, dim);
    mtfe.values = supply_matrix(supply, "values", dim, dim);
    mtfe.beta = supply_parameter(supply, (Parameter){"beta", mtfe.recent, 1, .spread = 0.1F});
    return mtfe;
}

static Tensor *filled(Tape *tape, size_t rows, size_t columns, float value) {
    Tensor *tensor = tape_tensor(tape, rows, columns);
    for (size_t i = 0; i < rows * columns; i++)
        tensor->values[i] = value;
    return tensor;
}

Tensor *mtfe_item_view(const Mtfe *mtfe, Tape *tape, size_t l, const Id *items, size_t count,
                       float penalty) {
    uint32_t *start = arena_new0(tape->arena, uint32_t, count + 1);
    for (size_t i = 0; i < count; i++)
        start[i + 1] = start[i] + rows_length(&mtfe->hops, (Id)(items[i] * mtfe->n_views + l));
    Id *nodes = arena_new(tape->arena, Id, start[count]);
    Tensor *table = tape_table(tape, &mtfe->entities), *shares = tape_tensor(tape, start[count], 1);
    for (size_t i = 0; i < count; i++) {
        const Id *neighbours = rows_at(&mtfe->hops, (Id)(items[i] * mtfe->n_views + l));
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
static Tensor *long_term(const Mtfe *mtfe, Tape *tape, Tensor *x, const Timeline *timeline) {
    Tensor *user =
        filled(tape, timeline->last_only ? timeline->n_histories : x->rows, mtfe->dim, 0);
    for (Scale scale = 0; scale < N_SCALES; scale++) {
        if (!mtfe->scales[scale])
            continue;
        Periods periods = timeline_periods(timeline, scale, tape->arena);
        Tensor *ones = filled(tape, periods.sums.start[periods.sums.count], 1, 1);
        Tensor *sums = sum_up(tape, x, &periods.sums, ones);
        Tensor *states = tape_lstm(tape, &mtfe->lstms[scale], sums, periods.parents);
        user = tape_add(tape, user, 1, tape_gather(tape, states, periods.asked, periods.n_asked));
    }
    return user;
}

// u_s likewise. Q, K and V are linear in x, so the three matrices apply to one mix of the recent
// likes each, and not to every one of them.
static Tensor *short_term(const Mtfe *mtfe, Tape *tape, Tensor *x, const Timeline *timeline) {
    Stretches recent = timeline_recent(timeline, mtfe->recent, tape->arena);
    size_t total = recent.start[recent.count];
    Id *askers = arena_new(tape->arena, Id, total), *ages = arena_new(tape->arena, Id, total);
    Tensor *beta = filled(tape, total, 1, 0);
    for (Id asker = 0; asker < recent.count; asker++) {
        uint32_t latest = recent.start[asker + 1] - 1;
        for (uint32_t j = recent.start[asker]; j <= latest; j++) {
            askers[j] = asker;
            ages[j] = latest - j;
        }
        beta->values[latest] = 1 / sqrtf((float)mtfe->dim);
    }
    if (mtfe->learnt_attention)
        beta = tape_cells(tape, tape_parameter(tape, &mtfe->beta), ages, total);

    Tensor *mixed = sum_up(tape, x, &recent, beta);
    Tensor *query = tape_linear(tape, mixed, tape_parameter(tape, &mtfe->queries), NULL);
    Tensor *probe = tape_cross(tape, query, tape_parameter(tape, &mtfe->keys));
    Tensor *logits = tape_dots(tape, (Picks){probe, askers}, (Picks){x, recent.positions}, total);
    Tensor *attended =
        sum_up(tape, x, &recent, tape_softmax(tape, logits, recent.start, recent.count));
    return tape_linear(tape, attended, tape_parameter(tape, &mtfe->values), NULL);
}

Person mtfe_read_history(const Mtfe *mtfe, Tape *tape, Tensor *x, const Timeline *timeline) {
    Tensor *user = long_term(mtfe, tape, x, timeline);
    return (Person){user, mtfe->n_views > 1 ? short_term(mtfe, tape, x, timeline) : NULL};
}
