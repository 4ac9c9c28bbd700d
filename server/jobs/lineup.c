#include "server/jobs/lineup.h"

#include <inttypes.h>

#include "server/jobs/record.h"
#include "server/log.h"
#include "storage/versions.h"

static void version_free(gpointer pointer) {
    Version *version = pointer;
    json_decref(version->record);
    trained_free(version->trained);
    g_free(version->damage);
    g_free(version);
}

static void lineup_free_shell(gpointer pointer) {
    Lineup *lineup = pointer;
    json_decref(lineup->serving);
    g_free(lineup);
}

void lineup_free(Lineup *lineup) {
    for (size_t i = 0; i < lineup->count; i++)
        version_free(lineup->all[i]);
    lineup_free_shell(lineup);
}

const Version *lineup_find(const Lineup *lineup, uint32_t number) {
    for (size_t i = 0; i < lineup->count; i++)
        if (lineup->all[i]->number == number)
            return lineup->all[i];
    return NULL;
}

const Version *lineup_require(const Lineup *lineup, int64_t number, Error *error) {
    const Version *version = number <= UINT32_MAX ? lineup_find(lineup, number) : NULL;
    if (!version)
        error_set(error, ERROR_NOT_FOUND,
                  "there is no model version %" PRId64 "; GET /admin/models lists the stored ones",
                  number);
    else if (version->damage)
        error_set(error, ERROR_CONFLICT, "%s", version->damage);
    else if (!version->trained)
        error_set(error, ERROR_BUSY, "model version %u is still loading; try again",
                  version->number);
    return version && version->trained ? version : NULL;
}

// Frees `lineup`, and those of its versions that `successor` does not hold, once nobody reads them.
static void retire(Live *live, Lineup *lineup, const Lineup *successor) {
    for (size_t i = 0; i < lineup->count; i++)
        if (lineup_find(successor, lineup->all[i]->number) != lineup->all[i])
            live_defer(live, lineup->all[i], version_free);
    live_defer(live, lineup, lineup_free_shell);
}

typedef struct {
    sqlite3 *db;
    const View *view;
    const Lineup *old;
    Lineup *next;
    int64_t deadline;
    uint32_t wanted; // loads whatever the time
} Refresh;

// A replica can find a version before it has caught up with the data that the version names.
static bool view_covers(const View *view, const Trained *trained) {
    bool covers = trained->users.limit <= view_user_limit(view) &&
                  trained->nodes.limit <= view_node_limit(view);
    for (Id relation = 0; relation < trained->setting.n_relations; relation++)
        covers &= trained->relation_ids[relation] < view_relation_limit(view);
    return covers;
}

static bool load(const Refresh *refresh, Version *version, Error *error) {
    Error fault = {0};
    g_autoptr(Trained) trained = version_load(refresh->db, version->number, &fault);
    if (trained && view_covers(refresh->view, trained))
        version->trained = g_steal_pointer(&trained);
    if (fault.kind == ERROR_DAMAGED) {
        version->damage = g_strdup(fault.message);
        log_error("a stored model is damaged", "{s:i, s:s}", "version", version->number, "error",
                  fault.message);
    } else if (fault.kind != ERROR_NONE) {
        *error = fault;
        return false;
    }
    return true;
}

// Adds the version to the next lineup: as it is in memory, unless one of its users has been erased.
static bool take_version(Refresh *refresh, json_t *record, bool needed, Error *error) {
    const Lineup *old = refresh->old;
    Lineup *next = refresh->next;
    uint32_t number = record_integer(record, "version");
    const Version *known = old->generation == next->generation ? lineup_find(old, number) : NULL;
    bool loaded = known && known->trained;
    int64_t n_users = loaded ? known->n_users : 0;
    if ((!loaded || old->erasures != next->erasures) &&
        !version_count_users(refresh->db, number, &n_users, error))
        return false;
    if (known && (known->damage || (loaded && known->n_users == n_users))) {
        next->all[next->count++] = (Version *)known;
        return true;
    }
    Version *version = next->all[next->count++] = g_new0(Version, 1);
    *version = (Version){.number = number, .record = json_deep_copy(record), .n_users = n_users};
    bool wanted = needed || loaded || g_get_monotonic_time() < refresh->deadline;
    return !wanted || load(refresh, version, error);
}

static bool take_versions(Refresh *refresh, const json_t *records, Error *error) {
    Lineup *next = refresh->next;
    const json_t *split = json_object_get(next->serving, "split");
    json_int_t chosen = record_integer(next->serving, "active");
    json_int_t challenger = json_object_get(split, "ended") ? 0 : record_integer(split, "version");
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_t *record = json_array_get(records, i);
        json_int_t number = record_integer(record, "version");
        bool stands_in = number < chosen && !next->active && !json_object_get(record, "held_back");
        bool answers = number == chosen || stands_in;
        bool needed = answers || number == challenger || number == refresh->wanted;
        if (!take_version(refresh, record, needed, error))
            return false;
        const Version *version = next->all[i];
        if (version->trained && answers)
            next->active = version;
        if (version->trained && number == challenger) {
            next->split.id = record_integer(split, "id");
            next->split.share = json_number_value(json_object_get(split, "share"));
            next->split.challenger = version;
        }
    }
    if (!next->active || next->active->number != chosen)
        next->split.id = 0;
    return true;
}

static void log_change(const Versions *versions, const Lineup *old, const Lineup *next) {
    uint32_t now = next->active ? next->active->number : 0;
    json_int_t chosen = record_integer(next->serving, "active");
    if (!now || (old->active && old->active->number == now))
        return;
    if (now != chosen)
        log_warning("the active model does not load, so an earlier one serves", "{s:I, s:i}",
                    "active", chosen, "serving", now);
    else if (versions->in_server)
        log_info("model active", "{s:i, s:s}", "version", now, "model",
                 next->active->trained->model->name);
}

static bool refresh_lineup(Versions *versions, int64_t deadline, uint32_t wanted, Error *error) {
    Live *live = store_live(versions->store);
    g_autoptr(Hold) hold = live_hold(live);
    g_autoptr(sqlite3) db = store_read(versions->store, error);
    json_auto_t *records = db ? versions_list(db, error) : NULL;
    json_t *serving = records ? setting_load(db, SERVING, error) : NULL;
    if (!serving)
        return false;

    Lineup *old = versions->lineup;
    Lineup *next = g_malloc0(sizeof *next + json_array_size(records) * sizeof(Version *));
    Refresh refresh = {db, hold_view(hold), old, next, deadline, wanted};
    next->serving = serving;
    next->erasures = view_counts(refresh.view)->erasures;
    next->generation = view_counts(refresh.view)->generation;
    if (!take_versions(&refresh, records, error)) {
        retire(live, next, old);
        return false;
    }
    log_change(versions, old, next);
    versions->lineup = next;
    retire(live, old, next);
    return true;
}

bool lineup_refresh(Versions *versions, int64_t deadline, Error *error) {
    return refresh_lineup(versions, deadline, 0, error);
}

bool lineup_load(Versions *versions, uint32_t number, Error *error) {
    return refresh_lineup(versions, 0, number, error) &&
           lineup_require(versions->lineup, number, error);
}

json_t *serving_copy(const Versions *versions) {
    const Lineup *lineup = versions->lineup;
    json_t *serving = json_deep_copy(lineup->serving);
    if (lineup->split.id)
        json_object_set_new(json_object_get(serving, "split"), "replies",
                            json_pack("[I, I]", (json_int_t)versions->replies[0],
                                      (json_int_t)versions->replies[1]));
    return serving;
}

bool serving_save(Versions *versions, const json_t *serving, Error *error) {
    return setting_save(versions->store, SERVING, serving, error) &&
           lineup_refresh(versions, 0, error);
}

void serving_end_split(json_t *serving) {
    json_t *split = json_object_get(serving, "split");
    if (split && !json_object_get(split, "ended"))
        record_set_now(split, "ended");
}
