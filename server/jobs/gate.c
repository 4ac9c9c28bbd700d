#include "server/jobs/gate.h"

#include "server/jobs/record.h"

// A version must keep this share of the active one's lead, and of its likes.
static const double SHARE_TO_KEEP = 0.5;

static Estimate lead_of(const json_t *record) {
    return estimate_from_json(json_object_get(json_object_get(record, "metrics"), "lead"));
}

static json_int_t likes_of(const json_t *record) {
    return record_integer(json_object_get(record, "data"), "likes");
}

static json_t *reason_to_hold_back(const json_t *record, const json_t *active) {
    const char *named = record_text(json_object_get(record, "request"), "model");
    if (!active || (*named && strcmp(named, record_text(active, "model")) != 0))
        return NULL;
    json_int_t version = record_integer(active, "version");
    if ((double)likes_of(record) < SHARE_TO_KEEP * (double)likes_of(active))
        return json_sprintf("It learnt from %lld likes, where version %lld had %lld.",
                            likes_of(record), version, likes_of(active));
    Estimate lead = lead_of(record), before = lead_of(active);
    if (before.low > 0 && lead.high < SHARE_TO_KEEP * before.mean && lead.high < before.low)
        return json_sprintf("Its lead over popularity in NDCG is %.3f (at most %.3f), where "
                            "version %lld had %.3f.",
                            lead.mean, lead.high, version, before.mean);
    return NULL;
}

void gate_judge(json_t *record, const json_t *active) {
    json_t *warnings = json_array();
    Estimate lead = lead_of(record);
    if (lead.mean < 0)
        json_array_append_new(
            warnings, json_sprintf("Popularity beats this model by %.3f in NDCG on the validation "
                                   "events. kgrec evaluate shows which model suits the data.",
                                   -lead.mean));
    if (record_flag(record, "ran_out_of_time"))
        json_array_append_new(warnings,
                              json_string("Training was cut short by max_seconds. With more time "
                                          "the model may be better."));
    json_object_set_new(record, "warnings", warnings);
    json_t *reason = reason_to_hold_back(record, active);
    if (reason)
        json_object_set_new(record, "held_back", reason);
}
