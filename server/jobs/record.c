#include "server/jobs/record.h"

#include <math.h>

#include "core/base/times.h"

json_int_t record_integer(const json_t *record, const char *name) {
    return json_integer_value(json_object_get(record, name));
}

const char *record_text(const json_t *record, const char *name) {
    const char *text = json_string_value(json_object_get(record, name));
    return text ? text : "";
}

bool record_flag(const json_t *record, const char *name) {
    return json_is_true(json_object_get(record, name));
}

Time record_time(const json_t *record, const char *name) {
    Time time;
    return time_parse_iso(record_text(record, name), &time) ? time : NO_TIME;
}

void record_set_now(json_t *record, const char *name) {
    char text[TIME_TEXT_SIZE];
    json_object_set_new(record, name, json_string(time_format(g_get_real_time(), text)));
}

json_t *figure_to_json(double figure) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(text, sizeof text, "%.6g", figure);
    return isfinite(figure) ? json_real(g_ascii_strtod(text, NULL)) : json_null();
}

json_t *estimate_to_json(Estimate estimate) {
    if (!isfinite(estimate.mean + estimate.low + estimate.high))
        return json_null();
    return json_pack("{s:o, s:o, s:o}", "mean", figure_to_json(estimate.mean), "low",
                     figure_to_json(estimate.low), "high", figure_to_json(estimate.high));
}

Estimate estimate_from_json(const json_t *object) {
    Estimate estimate;
    if (json_unpack((json_t *)object, "{s:F, s:F, s:F}", "mean", &estimate.mean, "low",
                    &estimate.low, "high", &estimate.high) != 0)
        return (Estimate){NAN, NAN, NAN};
    return estimate;
}
