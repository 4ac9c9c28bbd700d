#include "core/models/mtfe/windows.h"

#include <math.h>

void windows_use(Windows *windows, const Sampler *sampler) {
    uint32_t total = rows_total(&sampler->data->likes);
    size_t most = total / windows->most_inputs + 2 * (size_t)sampler->data->n_users;
    windows->sampler = sampler;
    windows->all = g_renew(Window, windows->all, most);
    windows->order = g_renew(uint32_t, windows->order, total);
    for (uint32_t place = 0; place < total; place++)
        windows->order[place] = place;
}

void windows_clear(Windows *windows) {
    g_clear_pointer(&windows->order, g_free);
    g_clear_pointer(&windows->all, g_free);
}

size_t windows_deal(Windows *windows, Rng *rng) {
    const Dataset *data = windows->sampler->data;
    uint32_t most = windows->most_inputs;
    size_t count = 0;
    for (Id user = 0; user < data->n_users; user++) {
        uint32_t first = data->likes.start[user], length = rows_length(&data->likes, user);
        if (windows->shuffle && !data->times)
            rng_shuffle(rng, windows->order + first, length);
        uint32_t left = MAX(length, 1) - 1;
        uint32_t inputs = left > most ? 1 + rng_below(rng, most) : left;
        while (left > 0) {
            windows->all[count++] = (Window){user, first, inputs};
            first += inputs;
            left -= inputs;
            inputs = MIN(left, most);
        }
    }
    return count;
}

Lines windows_lay_out(const Windows *windows, const uint32_t *examples, size_t count, Rng *rng,
                      Arena *arena) {
    const Dataset *data = windows->sampler->data;
    uint32_t *start = arena_new0(arena, uint32_t, count + 1);
    for (size_t w = 0; w < count; w++)
        start[w + 1] = start[w] + windows->all[examples[w]].inputs;
    size_t total = start[count];
    Time *times = data->times ? arena_new(arena, Time, total) : NULL;
    Id *ignored = arena_new(arena, Id, total);
    Lines lines = {.source = windows,
                   .examples = examples,
                   .timeline = {count, start, times, false},
                   .count = total,
                   .inputs = arena_new(arena, Id, total),
                   .targets = arena_new(arena, Id, total),
                   .weights = arena_new(arena, float, total)};
    for (size_t w = 0; w < count; w++) {
        Window window = windows->all[examples[w]];
        const uint32_t *places = windows->order + window.first;
        for (uint32_t at = start[w]; at < start[w + 1]; at++, places++) {
            lines.inputs[at] = data->likes.ids[places[0]];
            lines.targets[at] = data->likes.ids[places[1]];
            lines.weights[at] = data->weights[places[1]];
            if (times)
                times[at] = data->times[places[0]];
            ignored[at] = sampler_ignored(windows->sampler, window.user, rng);
            if (ignored[at] != NO_ID)
                lines.ignored = ignored;
        }
    }
    return lines;
}

// The first of a window's positions at which an item is no negative.
static uint32_t first_barred(const Sampler *sampler, Window window, Id item) {
    const Dataset *data = sampler->data;
    if (!sampler_likes(sampler, window.user, item))
        return window.inputs;
    uint32_t end = data->times ? data->likes.start[window.user + 1] : 0;
    for (uint32_t target = window.first + 1; target < end; target++)
        if (data->likes.ids[target] == item)
            return target - window.first - 1;
    return 0;
}

void lines_bar_likes(const Lines *lines, const Id *items, size_t n_items, float *scores) {
    for (size_t w = 0; w < lines->timeline.n_histories; w++) {
        Window window = lines->source->all[lines->examples[w]];
        float *own = scores + lines->timeline.start[w] * n_items;
        for (size_t j = 0; j < n_items; j++)
            for (size_t at = first_barred(lines->source->sampler, window, items[j]);
                 at < window.inputs; at++)
                own[at * n_items + j] = -INFINITY;
    }
}
