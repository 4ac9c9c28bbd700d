// Describing, publishing and activating versions.
#include "storage/versions.h"

#include "server/jobs/lineup.h"
#include "server/jobs/record.h"
#include "server/log.h"
#include "server/metrics.h"

static const Lineup *enter(Versions *versions) {
    live_enter(store_live(versions->store));
    return versions->lineup;
}

static void leave(Versions *versions) {
    live_leave(store_live(versions->store));
}

static json_t *describe_version(const Lineup *lineup, const Version *version) {
    json_t *description = json_deep_copy(version->record);
    const char *state = version->trained ? "ready" : version->damage ? "damaged" : "loading";
    json_object_update_new(description,
                           json_pack("{s:b, s:s, s:s*}", "active", version == lineup->active,
                                     "state", state, "error", version->damage));
    return description;
}

json_t *versions_describe(Versions *versions) {
    const Lineup *lineup = enter(versions);
    json_t *list = json_array();
    for (size_t i = 0; i < lineup->count; i++)
        json_array_append_new(list, describe_version(lineup, lineup->all[i]));
    json_t *description =
        json_pack("{s:o, s:b, s:o}", "active",
                  lineup->active ? json_integer(lineup->active->number) : json_null(), "pinned",
                  record_flag(lineup->serving, "pinned"), "versions", list);
    leave(versions);
    return description;
}

json_t *versions_active_record(Versions *versions) {
    const Lineup *lineup = enter(versions);
    json_t *record = lineup->active ? json_deep_copy(lineup->active->record) : NULL;
    leave(versions);
    return record;
}

bool versions_follow_schedule(Versions *versions) {
    const Lineup *lineup = enter(versions);
    bool follows = !lineup->split.id && !record_flag(lineup->serving, "pinned");
    leave(versions);
    return follows;
}

// Staying clear of a version that the gate holds back is no rollback, but leaving one is.
static bool is_rollback(const Lineup *lineup, int64_t number) {
    json_int_t chosen = record_integer(lineup->serving, "active");
    if (number < chosen || (number == chosen && record_flag(lineup->serving, "pinned")))
        return true;
    for (size_t i = 0; i < lineup->count && lineup->all[i]->number > number; i++)
        if (!json_object_get(lineup->all[i]->record, "held_back"))
            return true;
    return false;
}

// Needs versions->changing.
static bool activate(Versions *versions, int64_t number, Error *error) {
    const Lineup *lineup = versions->lineup;
    if (!lineup_require(lineup, number, error))
        return false;
    json_auto_t *serving = serving_copy(versions);
    json_object_set_new(serving, "active", json_integer(number));
    json_object_set_new(serving, "pinned", json_boolean(is_rollback(lineup, number)));
    serving_end_split(serving);
    return serving_save(versions, serving, error);
}

json_t *versions_activate(Versions *versions, int64_t version, Error *error) {
    pthread_mutex_lock(&versions->changing);
    json_t *description = NULL;
    if (activate(versions, version, error))
        description = describe_version(versions->lineup, lineup_find(versions->lineup, version));
    pthread_mutex_unlock(&versions->changing);
    return description;
}

// Needs versions->changing. A damaged or held-back version never pushes a good one out.
static bool withdraw_old_versions(Versions *versions, Error *error) {
    const Lineup *lineup = versions->lineup;
    size_t good = 0;
    for (size_t i = 0; i < lineup->count; i++) {
        const Version *version = lineup->all[i];
        bool is_good = !version->damage && !json_object_get(version->record, "held_back");
        bool kept = (is_good ? good++ : i) < versions->keep || version == lineup->active ||
                    version == lineup->split.challenger;
        if (!kept && !version_withdraw(versions->store, version->number, error))
            return false;
    }
    return lineup_refresh(versions, 0, error);
}

// Needs versions->changing.
static bool admit(Versions *versions, uint32_t number, bool active, Error *error) {
    if (!lineup_load(versions, number, error) || (active && !activate(versions, number, error))) {
        Error ignored;
        if (version_withdraw(versions->store, number, &ignored))
            lineup_refresh(versions, 0, &ignored);
        return false;
    }
    Error trouble;
    if (!withdraw_old_versions(versions, &trouble))
        log_warning("old versions stay for now", "{s:s}", "error", trouble.message);
    return true;
}

uint32_t versions_publish(Versions *versions, Arrays *arrays, const json_t *record, bool scheduled,
                          const Watch *watch, bool *activated, Error *error) {
    uint32_t number = version_save(versions->store, arrays, record, watch, error);
    arrays_clear(arrays);
    if (number) {
        pthread_mutex_lock(&versions->changing);
        *activated = !json_object_get(record, "held_back") &&
                     (!scheduled || versions_follow_schedule(versions));
        if (!admit(versions, number, *activated, error))
            number = 0;
        pthread_mutex_unlock(&versions->changing);
    }
    Error trouble;
    if (!versions_sweep(versions->store, &trouble))
        log_warning("unused model rows stay for now", "{s:s}", "error", trouble.message);
    return number;
}

void versions_write_metrics(Versions *versions, GString *text) {
    const Lineup *lineup = enter(versions);
    const Version *active = lineup->active;
    double damaged = 0;
    for (size_t i = 0; i < lineup->count; i++)
        damaged += lineup->all[i]->damage != NULL;
    metric_gauge(text, "kgrec_models_damaged", "Stored versions that do not load.", damaged);
    metric_gauge(text, "kgrec_model_version", "The version that answers, or 0.",
                 active ? active->number : 0);
    if (active) {
        metric_describe(text, "kgrec_model_info", "gauge", "The kind of model that answers.");
        metric_sample(text, "kgrec_model_info", 1, "model", active->trained->model->name, NULL);
        Time age = g_get_real_time() - MAX(record_time(active->record, "created"), 0);
        metric_gauge(text, "kgrec_model_age_seconds", "Time since that version was trained.",
                     (double)age / SECOND);
    }
    bool held_back = lineup->count && lineup->all[0] != active &&
                     json_object_get(lineup->all[0]->record, "held_back");
    metric_gauge(text, "kgrec_model_held_back", "1 while the gate holds the newest version back.",
                 held_back);
    leave(versions);
}
