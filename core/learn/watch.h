// How a running job is watched and stopped. Only the job's own thread reports.
#pragma once

#include <stdatomic.h>

#include "core/base/error.h"
#include "core/base/types.h"

typedef struct {
    const char *stage; // a few words, such as "training lightkgcn"
    double fraction;   // of the whole job, from 0 to 1
    unsigned epoch;    // from 1; 0 when this is no point of a learning curve
    double loss, validation;
    double seconds; // of learning since the last point, without its validation
} Progress;

typedef struct {
    atomic_bool cancelled; // any thread may set it
    int64_t deadline;      // on the clock of g_get_monotonic_time(); 0 for none
    bool ran_out_of_time;  // set by watch_time_is_up
    char notes[2048];      // sentences for the stored record, such as what `auto` chose

    void (*report)(void *context, const Progress *progress); // may be NULL
    void *context;
} Watch;

void watch_report(Watch *watch, Progress progress);
void watch_note(Watch *watch, const char *format, ...) G_GNUC_PRINTF(2, 3);

// False, with ERROR_CANCELLED, once the job is cancelled. Ask at least every second.
bool watch_continue(const Watch *watch, Error *error);

double watch_seconds_left(const Watch *watch); // infinite with no deadline

// True when fewer than `reserve` seconds are left. The caller then finishes with what it has.
bool watch_time_is_up(Watch *watch, double reserve);
