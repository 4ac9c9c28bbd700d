#include "core/rank/ladder.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

// An item stands at place 1 + PLACE_SCALE / affinity.
static const float PLACE_SCALE = 2;

static int highest_first(const void *a, const void *b) {
    float first = *(const float *)a, second = *(const float *)b;
    return (first < second) - (first > second);
}

Ladder ladder_new(float *best, size_t n_best, float *ordinary, size_t n_ordinary) {
    qsort(best, n_best, sizeof *best, highest_first);
    qsort(ordinary, n_ordinary, sizeof *ordinary, highest_first);
    Ladder ladder = {.count = MAX(n_best, 1)};
    ladder.rungs[0] = n_ordinary ? ordinary[0] : 0;
    for (size_t i = 0; i < n_best; i++)
        ladder.rungs[i] = best[i];
    // The gap keeps affinities apart where all the scores are equal.
    float lowest = ladder.rungs[ladder.count - 1], gap = (fabsf(lowest) + 1e-3F) / 100;
    ladder.ground = fminf(n_ordinary ? ordinary[n_ordinary * 3 / 4] : lowest, lowest - gap);
    return ladder;
}

float ladder_score(const Ladder *ladder, float affinity) {
    if (affinity <= 0)
        return ladder->ground;
    float place = 1 + PLACE_SCALE / affinity, last = (float)ladder->count;
    if (place >= last)
        return ladder->ground + (ladder->rungs[ladder->count - 1] - ladder->ground) * last / place;
    const float *above = &ladder->rungs[(size_t)place - 1];
    return above[0] + (above[1] - above[0]) * (place - floorf(place));
}

float ladder_affinity_for(size_t place) {
    return PLACE_SCALE / (float)(place - 1);
}
