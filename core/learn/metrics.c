#include "core/learn/metrics.h"

#include <math.h>
#include <stdlib.h>

Estimate estimate_mean(const double *values, size_t count) {
    double n = 0, mean = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        if (isnan(values[i]))
            continue;
        double gap = values[i] - mean;
        mean += gap / ++n;
        squares += gap * (values[i] - mean);
    }
    if (n == 0)
        return (Estimate){NAN, NAN, NAN};
    // Student's t, to first order in 1/n. One value shows no spread, and figures lie within ±1.
    double margin = n > 1 ? (1.96 + 2.4 / (n - 1)) * sqrt(squares / (n - 1) / n) : 1;
    return (Estimate){mean, mean - margin, mean + margin};
}

RankingFigures ranking_figures(const Scored *ranked, size_t count, size_t k, const Id *wanted,
                               size_t n_wanted) {
    double hits = 0, gain = 0, ideal = 0;
    for (size_t rank = 0; rank < k; rank++) {
        bool hit = false;
        for (size_t i = 0; rank < count && i < n_wanted; i++)
            hit |= wanted[i] == ranked[rank].item;
        if (!hit && rank >= n_wanted)
            continue;
        double worth = 1 / log2((double)rank + 2);
        hits += hit;
        gain += hit ? worth : 0;
        ideal += rank < n_wanted ? worth : 0;
    }
    return (RankingFigures){hits / (double)n_wanted, hits / (double)k, hits > 0, gain / ideal};
}

static int compare_outcomes(const void *a, const void *b) {
    float first = ((const Outcome *)a)->value, second = ((const Outcome *)b)->value;
    return (first > second) - (first < second);
}

void outcomes_sort(Outcome *outcomes, size_t count) {
    if (count)
        qsort(outcomes, count, sizeof *outcomes, compare_outcomes);
}

double outcomes_auc(Outcome *outcomes, size_t count) {
    outcomes_sort(outcomes, count);
    double wins = 0, misses_below = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        double clicks = 0;
        for (; end < count && compare_outcomes(&outcomes[first], &outcomes[end]) == 0; end++)
            clicks += outcomes[end].clicked;
        double misses = (double)(end - first) - clicks;
        wins += clicks * (misses_below + misses / 2);
        misses_below += misses;
    }
    return wins / (misses_below * ((double)count - misses_below));
}

double outcomes_f1(const Outcome *outcomes, size_t count) {
    double predicted = 0, clicks = 0, both = 0;
    for (size_t i = 0; i < count; i++) {
        predicted += outcomes[i].value >= 0.5F;
        clicks += outcomes[i].clicked;
        both += outcomes[i].value >= 0.5F && outcomes[i].clicked;
    }
    return 2 * both / (predicted + clicks);
}

double outcomes_calibration_error(const Outcome *outcomes, size_t count) {
    enum { BINS = 10 };
    double gaps[BINS] = {0}, sum = 0;
    for (size_t i = 0; i < count; i++)
        gaps[MIN((int)(outcomes[i].value * BINS), BINS - 1)] +=
            (double)outcomes[i].value - outcomes[i].clicked;
    for (size_t bin = 0; bin < BINS; bin++)
        sum += fabs(gaps[bin]);
    return sum / (double)count;
}
