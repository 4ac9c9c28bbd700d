#include "core/models/mtfe/timeline.h"

// Rounds down, also before 1970.
static int64_t divide(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}

static int64_t period_of(const Timeline *timeline, Scale scale, uint32_t position) {
    enum { MONDAY_TO_EPOCH = 3 }; // 1 January 1970 was a Thursday
    if (scale == SCALE_ITEM)
        return position;
    int64_t day = timeline->times ? divide(timeline->times[position], DAY) : 0;
    return scale == SCALE_DAY ? day : divide(day + MONDAY_TO_EPOCH, 7);
}

// Makes a stretch from firsts[i] to lasts[i], with both ends, for each i.
static Stretches stretches_new(const Id *firsts, const Id *lasts, size_t count, Arena *arena) {
    Stretches stretches = {count, .start = arena_new0(arena, uint32_t, count + 1)};
    for (size_t i = 0; i < count; i++)
        stretches.start[i + 1] = stretches.start[i] + lasts[i] - firsts[i] + 1;
    Id *next = stretches.positions = arena_new(arena, Id, stretches.start[count]);
    for (size_t i = 0; i < count; i++)
        for (Id position = firsts[i]; position <= lasts[i]; position++)
            *next++ = position;
    return stretches;
}

Periods timeline_periods(const Timeline *timeline, Scale scale, Arena *arena) {
    size_t total = timeline->start[timeline->n_histories];
    Periods periods = {.parents = arena_new(arena, Id, total),
                       .asked = arena_new(arena, Id, total)};
    Id *firsts = arena_new(arena, Id, total), *lasts = arena_new(arena, Id, total);
    Id step = 0;
    for (size_t h = 0; h < timeline->n_histories; h++) {
        Id opened = timeline->start[h], last = timeline->start[h + 1] - 1, closed = NO_ID;
        for (Id at = opened; at <= last; at++) {
            bool asked = at == last || !timeline->last_only;
            bool closes =
                at < last && period_of(timeline, scale, at) != period_of(timeline, scale, at + 1);
            if (!asked && !closes)
                continue;
            firsts[step] = opened;
            lasts[step] = at;
            periods.parents[step] = closed;
            if (asked)
                periods.asked[periods.n_asked++] = step;
            if (closes) {
                closed = step;
                opened = at + 1;
            }
            step++;
        }
    }
    periods.sums = stretches_new(firsts, lasts, step, arena);
    return periods;
}

Stretches timeline_recent(const Timeline *timeline, uint32_t most, Arena *arena) {
    size_t total = timeline->start[timeline->n_histories], count = 0;
    Id *firsts = arena_new(arena, Id, total), *lasts = arena_new(arena, Id, total);
    for (size_t h = 0; h < timeline->n_histories; h++) {
        Id first = timeline->start[h], end = timeline->start[h + 1];
        for (Id at = timeline->last_only ? end - 1 : first; at < end; at++) {
            firsts[count] = at - MIN(at - first, most - 1);
            lasts[count++] = at;
        }
    }
    return stretches_new(firsts, lasts, count, arena);
}
