// When the server retrains by itself. Times are real times, as in the records.
#pragma once

#include <jansson.h>

#include "server/app.h"

typedef struct {
    double every; // seconds between scheduled retrains; 0 turns them off
    double quiet; // seconds without an import or a job that one waits for; six times that at most
} Schedule;

typedef struct {
    Time busy;      // when an import or a job was last seen at work
    Time failed;    // when a scheduled job last failed or was cancelled on purpose, or NO_TIME
    Time due_since; // or NO_TIME
    uint64_t events_tried; // by the last scheduled job of this process, or 0
} ScheduleState;

// The request for the job that should start now, or NULL. It repeats the active version's.
json_t *schedule_poll(Schedule schedule, ScheduleState *state, const App *app, Time now);
