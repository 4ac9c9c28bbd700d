// Opens and closes the versions, and runs the thread that keeps them equal to the database: it
// loads what start-up had no time for, reloads after an erasure, and on a replica picks up new
// models.
#include "server/jobs/lineup.h"
#include "server/jobs/record.h"
#include "server/log.h"
#include "server/priority.h"
#include "storage/versions.h"

static const int64_t START_UP_BUDGET = 2 * SECOND, TICK = SECOND / 5, RETRY = 5 * SECOND;
static const int64_t SAVE_REPLIES_EVERY = 10 * SECOND;

static bool is_primary(const Versions *versions) {
    return store_mode(versions->store) == STORE_PRIMARY;
}

static bool is_stale(const Versions *versions, uint64_t *sequence) {
    const Lineup *lineup = versions->lineup;
    Live *live = store_live(versions->store);
    Counts counts = *view_counts(live_enter(live));
    live_leave(live);
    bool stale = counts.erasures != lineup->erasures || counts.generation != lineup->generation ||
                 (!is_primary(versions) && counts.sequence != *sequence);
    *sequence = counts.sequence;
    for (size_t i = 0; i < lineup->count; i++)
        stale |= !lineup->all[i]->trained && !lineup->all[i]->damage;
    return stale;
}

static bool save_replies(Versions *versions, Error *error) {
    const Lineup *lineup = versions->lineup;
    if (!is_primary(versions) || !lineup->split.id)
        return true;
    json_auto_t *serving = serving_copy(versions);
    return json_equal(serving, lineup->serving) || serving_save(versions, serving, error);
}

// False once the keeper is told to end.
static bool rest(Versions *versions, int64_t microseconds) {
    Time until = g_get_real_time() + microseconds;
    return sem_timedwait(&versions->stop,
                         &(struct timespec){until / SECOND, until % SECOND * 1000}) != 0;
}

static void *run_keeper(void *argument) {
    Versions *versions = argument;
    lower_thread_priority(PRIORITY_LOADING);
    uint64_t sequence = 0;
    int64_t saved = g_get_monotonic_time();
    for (bool well = true; rest(versions, well ? TICK : RETRY);) {
        Error error;
        pthread_mutex_lock(&versions->changing);
        if (is_stale(versions, &sequence) || !well)
            well = lineup_refresh(versions, INT64_MAX, &error);
        if (well && g_get_monotonic_time() > saved + SAVE_REPLIES_EVERY) {
            well = save_replies(versions, &error);
            saved = g_get_monotonic_time();
        }
        pthread_mutex_unlock(&versions->changing);
        if (!well)
            log_warning("the models could not be brought up to date", "{s:s}", "error",
                        error.message);
    }
    return NULL;
}

// Tidying is for the primary, and a full disk must not keep that from starting.
static void tidy(Versions *versions) {
    json_auto_t *serving = serving_copy(versions);
    json_object_set_new(serving, "keep", json_integer((json_int_t)versions->keep));
    Error error;
    if (!versions_sweep(versions->store, &error) ||
        !(json_equal(serving, versions->lineup->serving) ||
          serving_save(versions, serving, &error)))
        log_warning("the stored models could not be tidied", "{s:s}", "error", error.message);
}

Versions *versions_open(App *app, size_t keep, Error *error) {
    Versions *versions = g_new0(Versions, 1);
    versions->store = app->store;
    versions->in_server = keep;
    versions->lineup = g_new0(Lineup, 1);
    pthread_mutex_init(&versions->changing, NULL);
    sem_init(&versions->stop, 0, 0);
    if (!lineup_refresh(versions, keep ? g_get_monotonic_time() + START_UP_BUDGET : 0, error)) {
        versions_close(versions);
        return NULL;
    }

    const json_t *serving = versions->lineup->serving;
    const json_t *replies = json_object_get(json_object_get(serving, "split"), "replies");
    for (size_t side = 0; side < 2; side++)
        versions->replies[side] = json_integer_value(json_array_get(replies, side));
    size_t stored = MAX(record_integer(serving, "keep"), 0);
    versions->keep = keep ? keep : stored ? stored : DEFAULT_KEPT_VERSIONS;
    if (is_primary(versions))
        tidy(versions);
    versions->has_keeper =
        keep && pthread_create(&versions->keeper, NULL, run_keeper, versions) == 0;
    return versions;
}

void versions_close(Versions *versions) {
    if (!versions)
        return;
    if (versions->has_keeper) {
        sem_post(&versions->stop);
        pthread_join(versions->keeper, NULL);
    }
    Error error;
    if (!save_replies(versions, &error))
        log_warning("the split's latest counts are lost", "{s:s}", "error", error.message);
    lineup_free(versions->lineup);
    g_free(versions);
}
