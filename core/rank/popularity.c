#include "core/rank/popularity.h"

// Above this size a scan costs more than a request, so a chart may lag behind a trickle of writes.
enum { LARGE_CATALOGUE = 10000 };
static const Time LONGEST_LAG = SECOND;

static float popularity(const Desk *desk, Id item) {
    float now = (float)view_popularity(desk->view, item);
    Id dense = desk->trained ? trained_item(desk->trained, item) : NO_ID;
    if (dense == NO_ID)
        return now;
    const Setting *setting = &desk->trained->setting;
    float then = (float)rows_length(&setting->fans, dense), weighted = setting->popularity[dense];
    return now >= then ? weighted + (now - then) : weighted * now / then;
}

static void score(void *self, const Id *items, size_t count, float *scores) {
    for (size_t i = 0; i < count; i++)
        scores[i] = popularity(self, items[i]);
}

static void offer_catalogue(const Desk *desk, Top *top) {
    for (size_t i = 0, length = view_item_log_length(desk->view); i < length; i++) {
        Id item = view_item_log(desk->view, i);
        top_offer(top, item, popularity(desk, item));
    }
}

static bool is_recommendable(const void *view, Id item) {
    return view_recommendable(view, item);
}

static bool nearly_equal(uint64_t a, uint64_t b) {
    return MAX(a, b) - MIN(a, b) <= a / 1000;
}

static bool is_current(const Chart *chart, const Desk *desk) {
    const Counts *counts = view_counts(desk->view);
    if (!chart->made || chart->trained != desk->trained || chart->generation != counts->generation)
        return false;
    return chart->sequence == counts->sequence ||
           (counts->items > LARGE_CATALOGUE && desk->now - chart->made < LONGEST_LAG &&
            nearly_equal(chart->events, counts->events) &&
            nearly_equal(chart->items, counts->items));
}

// Two versions may be answering in turn, so each keeps a chart.
static const Chart *current_chart(const Desk *desk) {
    Chart *chart = desk->memo->charts;
    for (Chart *other = chart + 1; other < desk->memo->charts + MEMO_CHARTS; other++)
        if (chart->trained != desk->trained &&
            (other->trained == desk->trained || other->made < chart->made))
            chart = other;
    if (is_current(chart, desk))
        return chart;

    Top top = top_new(CHART_LENGTH, (Mask){is_recommendable, desk->view}, desk->arena);
    offer_catalogue(desk, &top);
    const Counts *counts = view_counts(desk->view);
    *chart = (Chart){.trained = desk->trained,
                     .made = desk->now,
                     .generation = counts->generation,
                     .sequence = counts->sequence,
                     .events = counts->events,
                     .items = counts->items,
                     .count = top.count};
    memcpy(chart->entries, top_finish(&top), top.count * sizeof(Scored));
    return chart;
}

static void search(void *self, Top *top, Reach reach) {
    (void)reach;
    const Desk *desk = self;
    const Chart *chart = current_chart(desk);
    for (size_t i = 0; i < chart->count && top->count < top->k; i++)
        top_offer(top, chart->entries[i].item, chart->entries[i].score);
    if (top->count < top->k && chart->count == CHART_LENGTH) {
        *top = top_new(top->k, top->mask, desk->arena);
        offer_catalogue(desk, top);
    }
}

Ranker popularity_ranker(const Desk *desk) {
    return (Ranker){.self = (void *)desk, .cheap = true, .score = score, .search = search};
}

float popularity_probability(const Desk *desk, Id item) {
    const Counts *counts = view_counts(desk->view);
    float mean = (float)(counts->events - counts->impressions) / (float)MAX(counts->items, 1);
    float odds = ((float)view_popularity(desk->view, item) + 0.5F) / (mean + 0.5F);
    return odds / (1 + odds);
}
