// The online split: two versions answer side by side, and their click rates are compared.
#include <math.h>

#include "server/jobs/lineup.h"
#include "server/jobs/record.h"

static const double Z_95 = 1.96;

// Wilson's interval, which holds for rare clicks and small counts.
static Estimate click_rate(int64_t clicked, int64_t total) {
    if (total == 0)
        return (Estimate){NAN, NAN, NAN};
    double n = (double)MAX(total, clicked), rate = (double)clicked / n, z2 = Z_95 * Z_95;
    double centre = (rate + z2 / (2 * n)) / (1 + z2 / n);
    double spread = Z_95 * sqrt(rate * (1 - rate) / n + z2 / (4 * n * n)) / (1 + z2 / n);
    return (Estimate){rate, fmax(centre - spread, 0), fmin(centre + spread, 1)};
}

typedef struct {
    json_int_t version, replies;
    json_int_t shown,
        clicked; // replies that an impression, or an event of interest, points back at
    Estimate rate;
} Arm;

// A reply goes to one user, so repeats are looked for among that user's events alone.
static json_int_t count_replies(const View *view, const char *prefix, Meaning meaning) {
    g_autoptr(GTree) replies = g_tree_new((GCompareFunc)strcmp);
    json_int_t count = 0;
    for (Id user = 0; user < view_user_limit(view); user++) {
        size_t n_events = view_may_have_ids(view, user) ? view_event_count(view, user) : 0;
        for (size_t position = 0; position < n_events; position++) {
            StoredEvent event = view_event(view, user, position);
            if (event.meaning == meaning && event.request_id &&
                g_str_has_prefix(event.request_id, prefix))
                g_tree_insert(replies, (gpointer)event.request_id, NULL);
        }
        count += g_tree_nnodes(replies);
        g_tree_remove_all(replies);
    }
    return count;
}

// Intervals that do not overlap are a stricter test than 95%, which leaves room for the fact that
// one user's clicks are not independent.
static json_t *verdict(const Arm arms[2]) {
    for (size_t side = 0; side < 2; side++)
        if (arms[side].rate.low > arms[!side].rate.high)
            return json_sprintf("Version %lld gets more clicks than version %lld.",
                                arms[side].version, arms[!side].version);
    return json_string("No clear difference so far.");
}

static json_t *arm_to_json(const Arm *arm) {
    return json_pack("{s:I, s:I, s:I, s:I, s:o}", "version", arm->version, "replies", arm->replies,
                     "shown", arm->shown, "clicked", arm->clicked, "click_rate",
                     estimate_to_json(arm->rate));
}

static json_t *describe(Store *store, const json_t *split) {
    g_autoptr(Hold) hold = live_hold(store_live(store));
    Arm arms[2] = {{.version = record_integer(split, "control")},
                   {.version = record_integer(split, "version")}};
    for (size_t side = 0; side < 2; side++) {
        char prefix[REQUEST_ID_SIZE];
        request_id_prefix(arms[side].version, record_integer(split, "id"), prefix);
        arms[side].shown = count_replies(hold_view(hold), prefix, MEANS_SHOWN);
        arms[side].clicked = count_replies(hold_view(hold), prefix, MEANS_INTEREST);
        arms[side].replies =
            json_integer_value(json_array_get(json_object_get(split, "replies"), side));
    }
    bool on_impressions = arms[0].shown && arms[1].shown;
    for (Arm *arm = arms; arm < arms + 2; arm++)
        arm->rate = click_rate(arm->clicked, on_impressions ? arm->shown : arm->replies);
    json_t *ended = json_object_get(split, "ended");
    return json_pack(
        "{s:I, s:b, s:s, s:O*, s:O, s:s, s:[o, o], s:o}", "id", record_integer(split, "id"),
        "running", !ended, "started", record_text(split, "started"), "ended", ended, "share",
        json_object_get(split, "share"), "basis", on_impressions ? "impressions" : "replies",
        "arms", arm_to_json(&arms[0]), arm_to_json(&arms[1]), "verdict", verdict(arms));
}

json_t *split_describe(Versions *versions, Error *error) {
    live_enter(store_live(versions->store));
    json_auto_t *serving = serving_copy(versions);
    live_leave(store_live(versions->store));
    const json_t *split = json_object_get(serving, "split");
    if (!split) {
        error_set(error, ERROR_NOT_FOUND, "there has been no split; PUT /admin/split starts one");
        return NULL;
    }
    return describe(versions->store, split);
}

// Needs versions->changing.
static bool start(Versions *versions, int64_t version, double share, Error *error) {
    const Lineup *lineup = versions->lineup;
    const Version *challenger = lineup_require(lineup, version, error);
    if (!challenger)
        return false;
    if (!lineup->active || lineup->active == challenger)
        return error_set(error, ERROR_CONFLICT,
                         "a split compares the active version with another stored one");
    if (lineup->split.id)
        return error_set(error, ERROR_CONFLICT,
                         "a split is running; end it with DELETE /admin/split first");

    json_auto_t *serving = serving_copy(versions);
    json_int_t id = record_integer(json_object_get(serving, "split"), "id") + 1;
    json_t *split = json_pack("{s:I, s:i, s:i, s:f}", "id", id, "control", lineup->active->number,
                              "version", challenger->number, "share", share);
    record_set_now(split, "started");
    json_object_set_new(serving, "split", split);
    json_object_set_new(serving, "active", json_integer(lineup->active->number));
    versions->replies[0] = versions->replies[1] = 0;
    return serving_save(versions, serving, error);
}

json_t *split_start(Versions *versions, int64_t version, double share, Error *error) {
    pthread_mutex_lock(&versions->changing);
    bool started = start(versions, version, share, error);
    pthread_mutex_unlock(&versions->changing);
    return started ? split_describe(versions, error) : NULL;
}

json_t *split_end(Versions *versions, Error *error) {
    pthread_mutex_lock(&versions->changing);
    json_auto_t *serving = serving_copy(versions);
    serving_end_split(serving);
    bool ended = serving_save(versions, serving, error);
    pthread_mutex_unlock(&versions->changing);
    return ended ? split_describe(versions, error) : NULL;
}
