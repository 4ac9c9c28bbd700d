#include "core/math/loss.h"

#include <math.h>

#include "core/math/vector.h"

const char *const LOSS_NAMES[] = {"softmax", "bpr", "cross_entropy", NULL};

// One run. Each loss below returns its sum and writes `slopes`, which start at zero.
typedef struct {
    size_t liked, count;
    const float *scores, *weights;
    float *slopes;
} Run;

// weight · log(1 + e^x), of which every loss here is made. Sets its derivative.
static float softplus(float x, float weight, float *slope) {
    float small = expf(-fabsf(x));
    *slope = weight * (x > 0 ? 1 : small) / (1 + small);
    return weight * ((x > 0 ? x : 0) + logf(1 + small));
}

static float weight_of(Run run, size_t like) {
    return run.weights ? run.weights[like] : 1;
}

static float softmax_loss(Run run) {
    size_t negatives = run.count - run.liked;
    if (!negatives)
        return 0;
    float *shares =
        memcpy(run.slopes + run.liked, run.scores + run.liked, negatives * sizeof(float));
    float rivals = vector_softmax(shares, negatives), loss = 0, push = 0, slope;
    for (size_t like = 0; like < run.liked; like++) {
        loss += softplus(rivals - run.scores[like], weight_of(run, like), &slope);
        run.slopes[like] = -slope;
        push += slope;
    }
    vector_scale(shares, push, negatives);
    return loss;
}

static float bpr_loss(Run run) {
    float loss = 0, slope;
    for (size_t like = 0; like < run.liked; like++) {
        for (size_t j = run.liked; j < run.count; j++) {
            float weight = weight_of(run, like) / (float)(run.count - run.liked);
            loss += softplus(run.scores[j] - run.scores[like], weight, &slope);
            run.slopes[like] -= slope;
            run.slopes[j] += slope;
        }
    }
    return loss;
}

static float cross_entropy_loss(Run run) {
    float loss = 0, total = 0, slope;
    for (size_t like = 0; like < run.liked; like++) {
        loss += softplus(-run.scores[like], weight_of(run, like), &slope);
        run.slopes[like] = -slope;
        total += weight_of(run, like);
    }
    for (size_t j = run.liked; j < run.count; j++)
        loss += softplus(run.scores[j], total, &run.slopes[j]);
    return loss;
}

VECTORISED void tape_loss(Tape *tape, Loss loss, Tensor *scores, const Targets *targets) {
    static float (*const LOSSES[])(Run) = {softmax_loss, bpr_loss, cross_entropy_loss};
    size_t size = targets->start[targets->runs];
    float *slopes = arena_new0(tape->arena, float, size);
    for (size_t i = 0; i < targets->runs; i++) {
        size_t first = targets->start[i];
        Run run = {.liked = targets->liked ? targets->liked[i] : 1,
                   .count = targets->start[i + 1] - first,
                   .scores = scores->values + first,
                   .weights = targets->weights ? targets->weights + first : NULL,
                   .slopes = slopes + first};
        tape->loss += LOSSES[loss](run);
        tape->events += (double)run.liked;
    }
    if (scores->grads)
        vector_add(scores->grads, 1, slopes, size);
}
