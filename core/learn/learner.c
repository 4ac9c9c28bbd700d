#include "core/learn/learner.h"

#include <math.h>

// An automatic batch size gives an epoch about this many steps.
enum { STEPS_PER_EPOCH = 32, SMALLEST_BATCH = 64, LARGEST_BATCH = 65536 };

// A validation ranks the catalogue for each of its users, so a very large one asks fewer.
enum { ITEMS_CHECKED = 500000000, FEWEST_CHECKED = 500, MOST_CHECKED = 2000 };

static void settle_the_rest(Options *options, const Dataset *data) {
    uint32_t batch = rows_total(&data->likes) / STEPS_PER_EPOCH;
    options_settle(options, "batch_size", CLAMP(batch, SMALLEST_BATCH, LARGEST_BATCH));
    options_settle(options, "learning_rate", 0.01);
    options_settle(options, "regularisation", 0.1);
    options_settle(options, "negatives", 32);
    options_settle(options, "group", 1);
}

Learner *learner_new(const Lesson *lesson) {
    uint64_t seed = (uint64_t)options_get(lesson->options, "seed");
    Learner *learner = g_new0(Learner, 1);
    learner->lesson = *lesson;
    learner->network = lesson->model->network;
    learner->parameters.rng = rng_new(mix64(seed), 0);
    learner->rng = rng_new(mix64(seed), 1);
    size_t users = CLAMP(ITEMS_CHECKED / lesson->train->n_items, FEWEST_CHECKED, MOST_CHECKED);
    learner->plan = (Plan){.part = 64, .check_every = 1, .check_users = users};
    learner->net = learner->network->create(&learner->lesson, &learner->parameters, &learner->plan);
    settle_the_rest(lesson->options, lesson->train);
    learner->loss = (Loss)options_get(lesson->options, "loss");
    learner->negatives = (size_t)options_get(lesson->options, "negatives");
    learner->shards = g_new0(Gradients *, pool_threads(lesson->pool));
    learner_use(learner, lesson->train);
    return learner;
}

void learner_free(Learner *learner) {
    learner->network->destroy(learner->net);
    for (size_t shard = 0; shard < learner->n_shards; shard++)
        gradients_free(learner->shards[shard]);
    parameters_clear(&learner->parameters);
    sampler_clear(&learner->sampler);
    arena_clear(&learner->scratch);
    g_free(learner->shards);
    g_free(learner->order);
    g_free(learner->groups);
    g_free(learner->places);
    g_free(learner);
}

// Divides each user's likes into groups of nearly equal size. Dealing shuffles what is in them.
static void make_groups(Learner *learner, const Dataset *data) {
    uint32_t size = (uint32_t)options_get(learner->lesson.options, "group");
    uint32_t total = rows_total(&data->likes);
    learner->places = g_renew(uint32_t, learner->places, total + 1);
    learner->groups = g_renew(Group, learner->groups, (size_t)total / size + data->n_users);
    for (uint32_t place = 0; place < total; place++)
        learner->places[place] = place;
    learner->n_examples = 0;
    for (Id user = 0; user < data->n_users; user++) {
        const uint32_t *next = learner->places + data->likes.start[user];
        uint32_t left = rows_length(&data->likes, user);
        for (uint32_t groups = (left + size - 1) / size; groups; groups--) {
            uint32_t count = left / groups;
            learner->groups[learner->n_examples++] = (Group){user, count, next};
            next += count;
            left -= count;
        }
    }
}

void learner_use(Learner *learner, const Dataset *data) {
    sampler_clear(&learner->sampler);
    learner->sampler = sampler_new(data);
    if (learner->network->use)
        learner->network->use(learner->net, &learner->sampler);
    if (!learner->network->deal)
        make_groups(learner, data);
}

size_t learner_deal(Learner *learner) {
    const Rows *likes = &learner->sampler.data->likes;
    if (learner->network->deal)
        learner->n_examples = learner->network->deal(learner->net, &learner->rng);
    else
        for (Id user = 0; user < likes->count; user++)
            rng_shuffle(&learner->rng, learner->places + likes->start[user],
                        rows_length(likes, user));
    size_t count = learner->n_examples;
    learner->order = g_renew(uint32_t, learner->order, count + 1);
    for (uint32_t i = 0; i < count; i++)
        learner->order[i] = i;
    rng_shuffle(&learner->rng, learner->order, count);

    double batches = rows_total(likes) / options_get(learner->lesson.options, "batch_size");
    learner->per_step = (size_t)fmax(1, ceil((double)count / fmax(1, round(batches))));
    if (learner->plan.epoch_likes && learner->plan.epoch_likes < rows_total(likes))
        count = MAX(count * learner->plan.epoch_likes / rows_total(likes), MIN(count, 1));
    return (count + learner->per_step - 1) / learner->per_step;
}

void learner_forward(const Learner *learner, Tape *tape, size_t first, size_t count) {
    const uint32_t *examples = learner->order + first;
    if (learner->network->learn) {
        learner->network->learn(learner->net, tape, examples, count);
        return;
    }
    Group *groups = arena_new(tape->arena, Group, count);
    for (size_t i = 0; i < count; i++)
        groups[i] = learner->groups[examples[i]];
    Batch *batch = arena_new(tape->arena, Batch, 1);
    *batch = sampler_batch(&learner->sampler, groups, count, learner->negatives,
                           learner->plan.shared_negatives, &tape->rng, tape->arena);
    tape_loss(tape, learner->loss, learner->network->score(learner->net, tape, batch),
              &batch->targets);
}

typedef struct {
    double loss, events;
} Tally;

typedef struct {
    const Learner *learner;
    size_t first, count, part, n_shards;
    uint64_t seed;
    Pool *pool;     // for a tape that has the step to itself
    Tally *tallies; // by shard
} Step;

// A shard takes a fixed slice of the step, a part at a time.
static void run_shard(void *context, size_t shard, Arena *scratch) {
    const Step *step = context;
    Gradients *gradients = step->learner->shards[shard];
    gradients_reset(gradients);
    size_t at = step->count * shard / step->n_shards;
    size_t end = step->count * (shard + 1) / step->n_shards;
    for (size_t count; at < end; at += count) {
        count = MIN(step->part, end - at);
        Tape tape = {.arena = scratch,
                     .gradients = gradients,
                     .rng = rng_new(step->seed, at),
                     .pool = step->pool};
        learner_forward(step->learner, &tape, step->first + at, count);
        tape_backward(&tape);
        step->tallies[shard].loss += tape.loss;
        step->tallies[shard].events += tape.events;
        arena_reset(scratch);
    }
}

double learner_step(Learner *learner, size_t index, float rate) {
    Pool *pool = learner->lesson.pool;
    Step step = {
        .learner = learner, .first = index * learner->per_step, .seed = rng_next(&learner->rng)};
    step.count = MIN(learner->per_step, learner->n_examples - step.first);
    step.part = learner->plan.part ? learner->plan.part : step.count;
    step.n_shards = MIN(pool_threads(pool), (step.count + step.part - 1) / step.part);
    while (learner->n_shards < step.n_shards)
        learner->shards[learner->n_shards++] = gradients_new(&learner->parameters);
    g_autofree Tally *tallies = step.tallies = g_new0(Tally, step.n_shards);

    if (learner->plan.part) {
        pool_run(pool, step.n_shards, run_shard, &step);
    } else {
        step.pool = pool;
        run_shard(&step, 0, &learner->scratch);
    }
    parameters_update(&learner->parameters, learner->shards, step.n_shards, rate,
                      (float)options_get(learner->lesson.options, "regularisation"), pool);

    Tally sum = {0};
    for (size_t shard = 0; shard < step.n_shards; shard++)
        sum = (Tally){sum.loss + tallies[shard].loss, sum.events + tallies[shard].events};
    return sum.loss / fmax(sum.events, 1);
}
