// Lays histories out for `mtfe`: which likes each step of an LSTM sums, and which each position
// attends to. Nothing here lets a position see a later one.
#pragma once

#include "core/base/arena.h"
#include "core/base/types.h"

// Days and weeks are those of UTC, and a week starts on Monday.
typedef enum { SCALE_ITEM, SCALE_DAY, SCALE_WEEK, N_SCALES } Scale;

// Some histories, each oldest first, laid end to end. A position is a like's place in the whole.
typedef struct {
    size_t n_histories;
    const uint32_t *start; // [n_histories + 1]; no history is empty
    const Time *times;     // by position; NULL puts each history within one day
    bool last_only;        // only each history's last position is asked about, else all are
} Timeline;

// Lists of consecutive positions.
typedef struct {
    size_t count;
    uint32_t *start; // [count + 1]
    Id *positions;
} Stretches;

// A step sums its period up to some position, and goes on from the step that closed the period
// before. So a period that is still open costs one step for each position that is asked about.
typedef struct {
    Stretches sums;
    Id *parents; // by step; NO_ID in a history's first period
    size_t n_asked;
    Id *asked; // the step of each position that is asked about
} Periods;

Periods timeline_periods(const Timeline *timeline, Scale scale, Arena *arena);

// For each position that is asked about: itself and those before it, `most` at the most.
Stretches timeline_recent(const Timeline *timeline, uint32_t most, Arena *arena);
