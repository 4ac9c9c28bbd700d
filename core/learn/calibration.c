#include "core/learn/calibration.h"

#include <math.h>

// On standardised scores. The floor keeps distinct scores distinct, and the ridge keeps the slope
// finite when a few outcomes separate perfectly.
static const double LEAST_SLOPE = 0.01, RIDGE = 0.1;
static const double NO_SPREAD = 1e-10; // scores that differ by less are all the same
enum { ROUNDS = 30 };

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

typedef struct {
    const Outcome *outcomes;
    size_t count;
    Spread spread;
    double weights[2]; // of a miss and of a click
} Sample;

// One step of Newton's method, shortened when it is long, since it can overshoot.
static void improve(const Sample *sample, double *slope, double *offset) {
    double by_slope = RIDGE * *slope, by_offset = 0, xx = RIDGE, x1 = 0, ones = 1e-9;
    for (const Outcome *each = sample->outcomes; each < sample->outcomes + sample->count; each++) {
        double x = (each->value - sample->spread.mean) / sample->spread.deviation;
        double p = sigmoid(*slope * x + *offset), weight = sample->weights[each->clicked];
        by_slope += weight * (p - each->clicked) * x;
        by_offset += weight * (p - each->clicked);
        xx += weight * p * (1 - p) * x * x;
        x1 += weight * p * (1 - p) * x;
        ones += weight * p * (1 - p);
    }
    double slope_step = (x1 * by_offset - ones * by_slope) / (xx * ones - x1 * x1);
    slope_step = MAX(slope_step, LEAST_SLOPE - *slope);
    double offset_step = -(by_offset + x1 * slope_step) / ones;
    double length = hypot(slope_step, offset_step);
    *slope += slope_step / MAX(length, 1);
    *offset += offset_step / MAX(length, 1);
}

Calibration calibration_fit(const Outcome *outcomes, size_t count, double click_rate) {
    double n = (double)count, clicks = 0;
    for (size_t i = 0; i < count; i++)
        clicks += outcomes[i].clicked;
    Spread spread = spread_of(outcomes, count);
    double slope = LEAST_SLOPE, offset = log(click_rate / (1 - click_rate));
    if (clicks == 0 || clicks == n || !(spread.deviation > NO_SPREAD))
        return (Calibration){(float)slope, (float)offset, .click_rate = (float)click_rate};

    Sample sample = {
        outcomes, count, spread, {(1 - click_rate) * n / (n - clicks), click_rate * n / clicks}};
    for (int round = 0; round < ROUNDS; round++)
        improve(&sample, &slope, &offset);
    slope /= spread.deviation;
    return (Calibration){(float)slope, (float)(offset - slope * spread.mean),
                         .click_rate = (float)click_rate};
}

void calibration_follow(Calibration *calibration, const Outcome *before, const Outcome *after,
                        size_t count) {
    Spread old = spread_of(before, count), new = spread_of(after, count);
    if (!(old.deviation > NO_SPREAD && new.deviation > NO_SPREAD))
        return;
    double slope = calibration->slope * old.deviation / new.deviation;
    calibration->offset += (float)(calibration->slope * old.mean - slope * new.mean);
    calibration->slope = (float)slope;
}

float calibration_probability(const Calibration *calibration, float score) {
    return (float)sigmoid((double)calibration->slope * score + calibration->offset);
}
