// A model's options as JSON, the same in a request and in a stored record.
#pragma once

#include <jansson.h>

#include "core/models/model.h"

// A number, a boolean, the word of a choice, or "auto".
json_t *option_value_to_json(const Option *option, double value);
json_t *options_to_json(const Options *options);

// Reads {"model": ..., "options": {...}}. What is absent takes its default.
const Model *model_from_json(const json_t *object, Options *options, Error *error);
