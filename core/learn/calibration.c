#include "core/learn/calibration.h"

#include <math.h>

// On standardised scores. The floor keeps distinct scores distinct, and the ridge keeps the slope
// finite when a few outcomes separate perfectly.
static const double LEAST_SLOPE = 0.01, RIDGE = 0.1;
enum { ROUNDS = 30 };

static double sigmoid(double x) {
    return 1 / (1 + exp(-x));
}

typedef struct {
    const Outcome *outcomes;
    size_t count;
    double mean, deviation;
    double weights[2]; // of a miss and of a click
} Sample;

// One step of Newton's method, shortened when it is long, since it can overshoot.
static void improve(const Sample *sample, double *slope, double *offset) {
    double by_slope = RIDGE * *slope, by_offset = 0, xx = RIDGE, x1 = 0, ones = 1e-9;
    for (const Outcome *each = sample->outcomes; each < sample->outcomes + sample->count; each++) {
        double x = (each->value - sample->mean) / sample->deviation;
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
    double n = (double)count, clicks = 0, sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        clicks += outcomes[i].clicked;
        sum += outcomes[i].value;
    }
    for (size_t i = 0; i < count; i++)
        squares += pow(outcomes[i].value - sum / n, 2);
    double slope = LEAST_SLOPE, offset = log(click_rate / (1 - click_rate));
    if (clicks == 0 || clicks == n || !(squares > 1e-20))
        return (Calibration){(float)slope, (float)offset, .click_rate = (float)click_rate};

    Sample sample = {outcomes,
                     count,
                     sum / n,
                     sqrt(squares / n),
                     {(1 - click_rate) * n / (n - clicks), click_rate * n / clicks}};
    for (int round = 0; round < ROUNDS; round++)
        improve(&sample, &slope, &offset);
    slope /= sample.deviation;
    return (Calibration){(float)slope, (float)(offset - slope * sample.mean),
                         .click_rate = (float)click_rate};
}

float calibration_probability(const Calibration *calibration, float score) {
    return (float)sigmoid((double)calibration->slope * score + calibration->offset);
}
