#include "core/learn/calibration.h"

#include <math.h>

// Slopes are of standardised values. The floor keeps distinct scores distinct, and the ridge keeps
// the slope finite when a few outcomes separate perfectly.
static const double LEAST_SLOPE = 0.01, RIDGE = 0.1;
static const double NO_SPREAD = 1e-10;               // scores that differ by less are all the same
static const double BENDS[] = {0.02, 0.5, 2, 8, 32}; // per deviation of the scores
static const double WORTH_BENDING = 2;               // in log-likelihood
enum { MOST_ROUNDS = 30 };

static double sigmoid(double x) {
    return 1 / (1 + exp(-x));
}

typedef struct {
    double mean, deviation;
} Spread;

static Spread spread_of(const Outcome *outcomes, size_t count) {
    double mean = 0, variance = 0;
    for (size_t i = 0; i < count; i++)
        mean += outcomes[i].value / (double)count;
    for (size_t i = 0; i < count; i++)
        variance += pow(outcomes[i].value - mean, 2) / (double)count;
    return (Spread){mean, sqrt(variance)};
}

// A logistic regression on one value.
typedef struct {
    Outcome *outcomes;
    size_t count;
    Spread spread;
    double weights[2]; // of a miss and of a click
    double slope, offset, loss;
} Fit;

// One step of Newton's method, shortened when it is long, since it can overshoot. Returns its
// length.
static double improve(Fit *fit) {
    double by_slope = RIDGE * fit->slope, by_offset = 0, xx = RIDGE, x1 = 0, ones = 1e-9;
    fit->loss = 0;
    for (const Outcome *each = fit->outcomes; each < fit->outcomes + fit->count; each++) {
        double x = (each->value - fit->spread.mean) / fit->spread.deviation;
        double p = sigmoid(fit->slope * x + fit->offset), weight = fit->weights[each->clicked];
        fit->loss -= weight * log((each->clicked ? p : 1 - p) + 1e-12);
        by_slope += weight * (p - each->clicked) * x;
        by_offset += weight * (p - each->clicked);
        xx += weight * p * (1 - p) * x * x;
        x1 += weight * p * (1 - p) * x;
        ones += weight * p * (1 - p);
    }
    double slope_step = (x1 * by_offset - ones * by_slope) / (xx * ones - x1 * x1);
    slope_step = MAX(slope_step, LEAST_SLOPE - fit->slope);
    double offset_step = -(by_offset + x1 * slope_step) / ones;
    double length = hypot(slope_step, offset_step);
    fit->slope += slope_step / MAX(length, 1);
    fit->offset += offset_step / MAX(length, 1);
    return length;
}

static float bent(const Calibration *calibration, float score) {
    return asinhf((score - calibration->centre) * calibration->bend);
}

// Finds the slope and offset for the curve's centre and bend. Returns the loss.
static double fit_line(Calibration *curve, const Outcome *outcomes, Fit *fit) {
    for (size_t i = 0; i < fit->count; i++)
        fit->outcomes[i] = (Outcome){bent(curve, outcomes[i].value), outcomes[i].clicked};
    fit->spread = spread_of(fit->outcomes, fit->count);
    for (int round = 0; round < MOST_ROUNDS && improve(fit) > 1e-3; round++)
        continue;
    curve->slope = (float)(fit->slope / fit->spread.deviation);
    curve->offset = (float)(fit->offset - curve->slope * fit->spread.mean);
    return fit->loss;
}

Calibration calibration_fit(const Outcome *outcomes, size_t count, double click_rate) {
    double n = (double)count, clicks = 0;
    for (size_t i = 0; i < count; i++)
        clicks += outcomes[i].clicked;
    Calibration best = {.slope = (float)LEAST_SLOPE,
                        .offset = (float)log(click_rate / (1 - click_rate)),
                        .bend = 1,
                        .click_rate = (float)click_rate};
    double deviation = spread_of(outcomes, count).deviation, least = INFINITY;
    if (clicks == 0 || clicks == n || !(deviation > NO_SPREAD))
        return best;

    g_autofree Outcome *values = g_memdup2(outcomes, count * sizeof *outcomes);
    outcomes_sort(values, count);
    float centre = values[(size_t)((n - clicks) / 2)].value; // near that of a typical miss

    Fit fit = {.outcomes = values,
               .count = count,
               .weights = {(1 - click_rate) * n / (n - clicks), click_rate * n / clicks},
               .slope = best.slope,
               .offset = best.offset};
    for (size_t i = 0; i < G_N_ELEMENTS(BENDS); i++) {
        Calibration curve = {.centre = centre,
                             .bend = (float)(BENDS[i] / deviation),
                             .click_rate = (float)click_rate};
        double loss = fit_line(&curve, outcomes, &fit);
        if (loss < least - WORTH_BENDING) {
            best = curve;
            least = loss;
        }
    }
    return best;
}

void calibration_follow(Calibration *calibration, const Outcome *before, const Outcome *after,
                        size_t count) {
    Spread old = spread_of(before, count), new = spread_of(after, count);
    if (!(old.deviation > NO_SPREAD && new.deviation > NO_SPREAD))
        return;
    double stretch = new.deviation / old.deviation;
    calibration->centre = (float)(new.mean + (calibration->centre - old.mean) * stretch);
    calibration->bend /= (float)stretch;
}

float calibration_probability(const Calibration *calibration, float score) {
    return (float)sigmoid((double)calibration->slope * bent(calibration, score) +
                          calibration->offset);
}
