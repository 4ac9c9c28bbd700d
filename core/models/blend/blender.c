// The network is so small that a tape's bookkeeping would cost more than its arithmetic, so one
// function runs it backwards. Training and serving share the forward pass.
#include "core/models/blend/blender.h"

#include <math.h>

#include "core/math/loss.h"
#include "core/math/vector.h"

static const size_t HIDDEN = 32;
static const float PEAK_RATE = 0.01F;

// The weight of half the squared weights into and out of the hidden layer, against the loss summed
// over all the drills.
static const float PENALTY = 30;

// A step is this many parts, which run side by side, whatever the number of threads.
enum { PARTS = 4, PART_DRILLS = 8 };

struct Blender {
    GPtrArray *drills;
    float means[MAX_SIGNALS], scales[MAX_SIGNALS];
    bool dropped[MAX_SIGNALS];
    Parameters parameters;
    const Parameter *hidden, *heads;
    Blend blend; // their values, which expect standardised signals
};

// ---- The forward pass

static size_t head_size(size_t n_signals) {
    return HIDDEN + n_signals + 1;
}

VECTORISED static float *activate(const Blend *blend, const float *signals, size_t count,
                                  Arena *arena) {
    float *hidden = arena_new(arena, float, count *HIDDEN);
    for (size_t i = 0; i < count; i++)
        memcpy(hidden + i * HIDDEN, blend->hidden + blend->n_signals * HIDDEN,
               HIDDEN * sizeof(float));
    matrix_apply(signals, count, blend->hidden, blend->n_signals, HIDDEN, hidden);
    vector_relu(hidden, count * HIDDEN);
    return hidden;
}

VECTORISED static void read_out(const Blend *blend, Head head, const float *signals,
                                const float *hidden, size_t count, float *logits) {
    size_t width = blend->n_signals;
    const float *weights = blend->heads + head * head_size(width);
    for (size_t i = 0; i < count; i++)
        logits[i] = vector_dot(hidden + i * HIDDEN, weights, HIDDEN) +
                    vector_dot(signals + i * width, weights + HIDDEN, width) +
                    weights[HIDDEN + width];
}

Blend blend_open(Shelf *shelf, size_t n_signals) {
    return (Blend){n_signals, shelf_floats(shelf, "blend_hidden", n_signals + 1, HIDDEN),
                   shelf_floats(shelf, "blend_heads", HEADS, head_size(n_signals))};
}

void blend_apply(const Blend *blend, Head head, const float *signals, size_t count, float *logits,
                 Arena *arena) {
    read_out(blend, head, signals, activate(blend, signals, count, arena), count, logits);
}

// ---- Losses. Each turns the logits of a drill into the slopes of its loss.

// Returns the loss: the softmax of each like against the negatives.
static double rank_slopes(const Drill *drill, float *logits, Arena *arena) {
    float *scores = arena_copy(arena, logits, drill->count, sizeof(float));
    vector_add(scores, 1, drill->corrections, drill->count);
    Tape tape = {.arena = arena};
    Tensor tensor = {drill->count, 1, scores, memset(logits, 0, drill->count * sizeof(float)),
                     NULL};
    Targets targets = {1, (uint32_t[]){0, drill->count}, &drill->liked, NULL};
    tape_loss(&tape, LOSS_SOFTMAX, &tensor, &targets);
    vector_scale(logits, drill->like_weight, drill->count);
    return drill->like_weight * tape.loss;
}

// Cross-entropy.
VECTORISED static void click_slopes(const Drill *drill, float *logits) {
    for (size_t i = 0; i < drill->count; i++)
        logits[i] = fast_sigmoid(logits[i] + drill->corrections[i] - drill->click_shift);
    for (size_t i = 0; i < drill->liked; i++)
        logits[i] = drill->like_weight * (logits[i] - 1);
}

// Adds a drill's gradients, which are laid out as the Blend is.
VECTORISED static void add_gradients(const Blend *blend, const Drill *drill, float *of_hidden,
                                     float *of_heads, Arena *arena) {
    size_t count = drill->count, width = blend->n_signals;
    const float *hidden = activate(blend, drill->signals, count, arena);
    float *slopes = arena_new(arena, float, count);
    float *pushes = arena_new0(arena, float, count *HIDDEN);
    for (Head head = 0; head < (drill->clicks ? HEADS : HEAD_CLICK); head++) {
        read_out(blend, head, drill->signals, hidden, count, slopes);
        if (head == HEAD_RANK)
            rank_slopes(drill, slopes, arena);
        else
            click_slopes(drill, slopes);
        float *of_head = of_heads + head * head_size(width);
        for (size_t i = 0; i < count; i++) {
            vector_add(of_head, slopes[i], hidden + i * HIDDEN, HIDDEN);
            vector_add(of_head + HIDDEN, slopes[i], drill->signals + i * width, width);
            of_head[HIDDEN + width] += slopes[i];
            vector_add(pushes + i * HIDDEN, slopes[i], blend->heads + head * head_size(width),
                       HIDDEN);
        }
    }
    for (size_t i = 0; i < count * HIDDEN; i++)
        pushes[i] = hidden[i] > 0 ? pushes[i] : 0;

    float *inputs = arena_new(arena, float, (width + 1) * count);
    for (size_t signal = 0; signal <= width; signal++)
        for (size_t i = 0; i < count; i++)
            inputs[signal * count + i] = signal < width ? drill->signals[i * width + signal] : 1;
    matrix_apply(inputs, width + 1, pushes, count, HIDDEN, of_hidden);
}

// ---- Learning

static Drill *drill_at(const Blender *blender, size_t place) {
    return g_ptr_array_index(blender->drills, place);
}

VECTORISED static void standardise(Blender *blender, size_t width) {
    double sums[MAX_SIGNALS] = {0}, squares[MAX_SIGNALS] = {0}, rows = 0;
    for (size_t d = 0; d < blender->drills->len; d++) {
        const Drill *drill = drill_at(blender, d);
        rows += drill->count;
        for (size_t at = 0; at < drill->count * width; at += width) {
            for (size_t i = 0; i < width; i++) {
                sums[i] += drill->signals[at + i];
                squares[i] += drill->signals[at + i] * drill->signals[at + i];
            }
        }
    }
    for (size_t i = 0; i < width; i++) {
        double mean = sums[i] / MAX(rows, 1), variance = squares[i] / MAX(rows, 1) - mean * mean;
        blender->means[i] = (float)mean;
        // A signal that hardly varied here must not explode when it does vary.
        blender->scales[i] = (float)(1 / sqrt(MAX(variance, 0.04)));
    }
    for (size_t d = 0; d < blender->drills->len; d++) {
        const Drill *drill = drill_at(blender, d);
        for (float *row = drill->signals; row < drill->signals + drill->count * width; row += width)
            for (size_t i = 0; i < width; i++)
                row[i] = (row[i] - blender->means[i]) * blender->scales[i];
    }
}

Blender *blender_new(GPtrArray *drills, size_t n_signals, const float *trust, uint64_t seed) {
    Blender *blender = g_new(Blender, 1);
    *blender = (Blender){.drills = drills, .parameters.rng = rng_new(seed, 0)};
    standardise(blender, n_signals);
    // Each is a single row to the optimiser, since every step touches all of it.
    blender->hidden =
        parameters_add(&blender->parameters, (Parameter){.name = "hidden",
                                                         .rows = 1,
                                                         .columns = (n_signals + 1) * HIDDEN,
                                                         .spread = 1 / sqrtf((float)n_signals)});
    blender->heads = parameters_add(
        &blender->parameters,
        (Parameter){.name = "heads", .rows = 1, .columns = HEADS * head_size(n_signals)});
    for (Head head = 0; head < HEADS; head++)
        for (size_t i = 0; i < n_signals; i++)
            blender->heads->values[head * head_size(n_signals) + HIDDEN + i] =
                trust[i] / blender->scales[i];
    blender->blend = (Blend){n_signals, blender->hidden->values, blender->heads->values};
    return blender;
}

void blender_free(Blender *blender) {
    parameters_clear(&blender->parameters);
    g_free(blender);
}

typedef struct {
    const Blender *blender;
    const uint32_t *places;
    size_t count;
    Gradients *shards[PARTS];
} Step;

static void learn_part(void *context, size_t part, Arena *scratch) {
    Step *step = context;
    const Blender *blender = step->blender;
    const Blend *blend = &blender->blend;
    gradients_reset(step->shards[part]);
    float *of_hidden = gradient_row(&step->shards[part]->all[blender->hidden->index], 0);
    float *of_heads = gradient_row(&step->shards[part]->all[blender->heads->index], 0);
    for (size_t i = part; i < step->count; i += PARTS, arena_reset(scratch))
        add_gradients(blend, drill_at(blender, step->places[i]), of_hidden, of_heads, scratch);

    float share = (float)step->count / PARTS / (float)blender->drills->len;
    vector_add(of_hidden, share * PENALTY, blend->hidden, blend->n_signals * HIDDEN);
    for (size_t at = 0; at < blender->heads->columns; at += head_size(blend->n_signals))
        vector_add(of_heads + at, share * PENALTY, blend->heads + at, HIDDEN);
}

static void learn_epoch(Blender *blender, Step *step, const uint32_t *order, size_t count,
                        float first_rate, float last_rate, Pool *pool) {
    size_t per_step = (size_t)PARTS * PART_DRILLS;
    for (size_t first = 0; first < count; first += per_step) {
        step->places = order + first;
        step->count = MIN(per_step, count - first);
        pool_run(pool, PARTS, learn_part, step);
        float rate = first_rate + (last_rate - first_rate) * (float)first / (float)count;
        parameters_update(&blender->parameters, step->shards, PARTS, PEAK_RATE * rate, 0, pool);
    }
}

bool blender_learn(Blender *blender, Course course, const Lesson *lesson, Error *error) {
    g_autofree uint32_t *order = g_new(uint32_t, course.count + 1);
    for (size_t i = 0; i < course.count; i++)
        order[i] = (uint32_t)i;
    Step step = {.blender = blender};
    for (size_t part = 0; part < PARTS; part++)
        step.shards[part] = gradients_new(&blender->parameters);

    float fall = (course.to - course.from) / (float)course.epochs;
    for (size_t epoch = 0; epoch < course.epochs && !lesson->watch->cancelled; epoch++) {
        rng_shuffle(&blender->parameters.rng, order, course.count);
        float rate = course.from + fall * (float)epoch;
        learn_epoch(blender, &step, order, course.count, rate, rate + fall, lesson->pool);
    }
    for (size_t part = 0; part < PARTS; part++)
        gradients_free(step.shards[part]);
    return watch_continue(lesson->watch, error);
}

// ---- Doing without some signals

static void silence(float *signals, size_t rows, size_t width, Span span) {
    for (size_t row = 0; row < rows; row++)
        memset(signals + row * width + span.first, 0, span.count * sizeof(float));
}

double blender_loss(const Blender *blender, Span drills, Span silenced) {
    g_auto(Arena) arena = {0};
    size_t width = blender->blend.n_signals;
    double loss = 0;
    for (size_t i = 0; i < drills.count; i++, arena_reset(&arena)) {
        const Drill *drill = drill_at(blender, drills.first + i);
        float *signals = arena_copy(&arena, drill->signals, drill->count * width, sizeof(float));
        float *logits = arena_new(&arena, float, drill->count);
        silence(signals, drill->count, width, silenced);
        blend_apply(&blender->blend, HEAD_RANK, signals, drill->count, logits, &arena);
        loss += rank_slopes(drill, logits, &arena);
    }
    return loss / (double)MAX(drills.count, 1);
}

void blender_drop(Blender *blender, Span signals) {
    for (size_t d = 0; d < blender->drills->len; d++) {
        Drill *drill = drill_at(blender, d);
        silence(drill->signals, drill->count, blender->blend.n_signals, signals);
    }
    memset(blender->dropped + signals.first, true, signals.count);
}

void blender_lean_on_clicks(Blender *blender, float share) {
    size_t size = head_size(blender->blend.n_signals);
    float *rank = blender->heads->values + HEAD_RANK * size;
    vector_scale(rank, 1 - share, size);
    vector_add(rank, share, blender->heads->values + HEAD_CLICK * size, size);
}

// The standardisation is folded into the stored weights.
void blender_store(const Blender *blender, Arrays *arrays) {
    const Blend *blend = &blender->blend;
    size_t kept = 0;
    for (size_t i = 0; i < blend->n_signals; i++)
        kept += !blender->dropped[i];
    size_t size = head_size(kept), learnt_size = head_size(blend->n_signals);
    float *hidden = arrays_add(arrays, "blend_hidden", ARRAY_FLOAT, kept + 1, HIDDEN, NULL)->values;
    float *heads = arrays_add(arrays, "blend_heads", ARRAY_FLOAT, HEADS, size, NULL)->values;
    float *bias = hidden + kept * HIDDEN;
    memcpy(bias, blend->hidden + blend->n_signals * HIDDEN, HIDDEN * sizeof(float));
    for (Head head = 0; head < HEADS; head++) {
        memcpy(heads + head * size, blend->heads + head * learnt_size, HIDDEN * sizeof(float));
        heads[(head + 1) * size - 1] = blend->heads[(head + 1) * learnt_size - 1];
    }
    for (size_t i = 0, row = 0; i < blend->n_signals; row += !blender->dropped[i++]) {
        if (blender->dropped[i])
            continue;
        vector_add(hidden + row * HIDDEN, blender->scales[i], blend->hidden + i * HIDDEN, HIDDEN);
        vector_add(bias, -blender->means[i], hidden + row * HIDDEN, HIDDEN);
        for (Head head = 0; head < HEADS; head++) {
            float linear = blender->scales[i] * blend->heads[head * learnt_size + HIDDEN + i];
            heads[head * size + HIDDEN + row] = linear;
            heads[(head + 1) * size - 1] -= blender->means[i] * linear;
        }
    }
}
