// Parses JSON that came from outside, within the limits on its depth and its number of values.
#pragma once

#include <jansson.h>

#include "core/base/error.h"

// `*values` becomes about the number of values, by which the tree takes memory.
json_t *parse_json(const char *text, size_t length, size_t *values, Error *error);
