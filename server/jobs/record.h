// Jobs and versions are described by JSON records, the same in memory, on disk and in replies.
#pragma once

#include <jansson.h>

#include "core/learn/train.h"

// A field that is missing or of another type reads as 0, "", false or NO_TIME.
json_int_t record_integer(const json_t *record, const char *name);
const char *record_text(const json_t *record, const char *name);
bool record_flag(const json_t *record, const char *name);
Time record_time(const json_t *record, const char *name);

void record_set_now(json_t *record, const char *name);

// Rounded to six digits; null when it is not finite.
json_t *figure_to_json(double figure);

// {"mean", "low", "high"}; null stands for NaN.
json_t *estimate_to_json(Estimate estimate);
Estimate estimate_from_json(const json_t *object);
