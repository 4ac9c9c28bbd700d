#include "server/jobs/schedule.h"

#include "server/jobs/record.h"
#include "server/jobs/versions.h"
#include "storage/store.h"

enum { LONGEST_WAIT_IN_QUIET_PERIODS = 6 };

static double seconds_since(Time then, Time now) {
    return (double)(now - MAX(then, 0)) / SECOND;
}

// A young site outgrows a model long before its time is up, so twice the events make one due too.
static bool is_due(Schedule schedule, const json_t *stored, const Counts *counts, Time now) {
    const json_t *newest = json_array_get(json_object_get(stored, "versions"), 0);
    const json_t *learnt = json_object_get(newest, "data");
    bool damaged = json_object_get(newest, "error") != NULL;
    if (!record_integer(stored, "active") || damaged)
        return true;
    return (json_int_t)counts->data_sequence != record_integer(learnt, "sequence") &&
           (seconds_since(record_time(newest, "created"), now) >= schedule.every ||
            (json_int_t)counts->events >= 2 * record_integer(learnt, "events"));
}

// A job that failed on a site's first few events may well succeed on twice as many.
static bool rests_after_failure(Schedule schedule, const ScheduleState *state, const Counts *counts,
                                Time now) {
    return seconds_since(state->failed, now) < schedule.every &&
           !(state->events_tried && counts->events >= 2 * state->events_tried);
}

json_t *schedule_poll(Schedule schedule, ScheduleState *state, const App *app, Time now) {
    Live *live = store_live(app->store);
    Counts counts = *view_counts(live_enter(live));
    live_leave(live);
    json_auto_t *stored = versions_describe(app->versions);
    if (schedule.every <= 0 || counts.events == 0 || !versions_follow_schedule(app->versions) ||
        rests_after_failure(schedule, state, &counts, now) ||
        !is_due(schedule, stored, &counts, now)) {
        state->due_since = NO_TIME;
        return NULL;
    }

    if (state->due_since == NO_TIME)
        state->due_since = now;
    if (seconds_since(state->busy, now) < schedule.quiet &&
        seconds_since(state->due_since, now) < LONGEST_WAIT_IN_QUIET_PERIODS * schedule.quiet)
        return NULL;
    state->events_tried = counts.events;
    json_auto_t *active = versions_active_record(app->versions);
    json_t *request = json_object_get(active, "request");
    return request ? json_incref(request) : json_object();
}
