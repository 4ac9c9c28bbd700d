// What is in fashion: an item's likes around the time when the person was last active, and lately.
// Time is cut into periods that hold equal numbers of likes.
#include <math.h>

#include "core/math/vector.h"
#include "core/models/blend/member.h"

enum { PERIODS = 48, SAMPLED_TIMES = 4096 };

typedef struct {
    SparseMatrix likes; // items by periods
    const float *ends;  // [PERIODS - 1], in days
    const float *popularity;
    Id period; // in a query
} Trend;

static float in_days(Time time) {
    return (float)((double)time / DAY);
}

static Id period_of(const float *ends, Time time) {
    float day = in_days(time);
    Id period = 0;
    for (Id i = 0; i + 1 < PERIODS; i++)
        period += day >= ends[i];
    return period;
}

static void cut_periods(const Dataset *data, float *ends) {
    float days[SAMPLED_TIMES];
    for (size_t i = 0; i < SAMPLED_TIMES; i++)
        days[i] = in_days(data->times[i * rows_total(&data->likes) / SAMPLED_TIMES]);
    g_autofree Id *latest_first = order_descending(days, SAMPLED_TIMES);
    for (Id i = 0; i + 1 < PERIODS; i++)
        ends[i] = days[latest_first[SAMPLED_TIMES * (PERIODS - 1 - i) / PERIODS]];
}

// The period of each like, as the values of items by users.
static SparseMatrix periods_by_item(const Dataset *data, const float *ends) {
    g_autofree float *periods = g_new(float, rows_total(&data->likes) + 1UL);
    for (uint32_t at = 0; at < rows_total(&data->likes); at++)
        periods[at] = (float)period_of(ends, data->times[at]);
    return sparse_matrix_transpose(&(SparseMatrix){data->likes, periods}, data->n_items);
}

static bool fit(const Material *material, Arrays *arrays, G_GNUC_UNUSED Error *error) {
    const Dataset *data = material->data;
    float *ends = arrays_add(arrays, "trend_ends", ARRAY_FLOAT, 1, PERIODS - 1, NULL)->values;
    cut_periods(material->lesson->all, ends);
    g_auto(SparseMatrix) periods = periods_by_item(data, ends);
    g_auto(SparseMatrix) likes = sparse_matrix_new(data->n_items, rows_total(&data->likes));
    uint32_t total = 0;
    for (Id item = 0; item < data->n_items; item++) {
        uint32_t counts[PERIODS] = {0};
        for (uint32_t at = periods.rows.start[item]; at < periods.rows.start[item + 1]; at++)
            counts[(Id)periods.values[at]]++;
        for (Id period = 0; period < PERIODS; period++) {
            likes.rows.ids[total] = period;
            likes.values[total] = (float)counts[period];
            total += counts[period] > 0;
        }
        likes.rows.start[item + 1] = total;
    }
    links_store(&likes, TREND_MEMBER.name, arrays);
    return true;
}

static const void *open_trend(const Setting *setting, Shelf *shelf, Arena *arena) {
    Trend trend = {.likes = links_open(shelf, TREND_MEMBER.name, setting->n_items, PERIODS),
                   .ends = shelf_floats(shelf, "trend_ends", 1, PERIODS - 1),
                   .popularity = setting->popularity};
    return arena_copy(arena, &trend, 1, sizeof trend);
}

static const void *prepare(const void *state, const Taste *taste, Arena *arena) {
    Trend *query = arena_copy(arena, state, 1, sizeof *query);
    const Likes *likes = &taste->likes;
    Time last = likes->times && likes->count ? likes->times[likes->count - 1] : NO_TIME;
    query->period = last == NO_TIME ? PERIODS - 1 : period_of(query->ends, last);
    return query;
}

// The likes in the person's period, those in the four before it, and the fading count of all.
VECTORISED static void describe(const void *pointer, const Id *items, size_t count, float *signals,
                                G_GNUC_UNUSED Arena *arena) {
    const Trend *query = pointer;
    for (size_t i = 0; i < count; i++) {
        const Id *periods = rows_at(&query->likes.rows, items[i]);
        const float *likes = sparse_matrix_values(&query->likes, items[i]);
        size_t length = rows_length(&query->likes.rows, items[i]);
        float present = 0, past = 0;
#pragma omp simd reduction(+ : present, past)
        for (size_t j = 0; j < length; j++) {
            Id age = query->period - periods[j];
            present += likes[j] * (float)(age == 0);
            past += likes[j] * (float)(age - 1 < 4);
        }
        signals[i] = present;
        signals[count + i] = past;
        signals[2 * count + i] = query->popularity[items[i]];
    }
    squash(signals, 3 * count, 1);
}

const Member TREND_MEMBER = {
    .name = "trend",
    .needs_likes = true,
    .suits = has_times,
    .fit = fit,
    .n_signals = 3,
    .trust = {0.1F, 0, 0.1F},
    .prepare = prepare,
    .describe = describe,
    .open = open_trend,
};
