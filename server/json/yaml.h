#pragma once

#include <jansson.h>

// Converts YAML of our own, such as openapi.yaml. Aliases are expanded. NULL when it is malformed.
json_t *json_from_yaml(const char *text);
