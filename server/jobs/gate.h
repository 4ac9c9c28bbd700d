// Decides whether a new version is fit to replace the active one.
//
// The active model has learnt from the new one's validation events, so the two cannot be compared
// on those. Each is judged by its lead over popularity on its own validation events instead.
#pragma once

#include <jansson.h>

// Both are version records, and `active` may be NULL. Adds "warnings" to `record`, and "held_back"
// with the reason when it must not serve.
void gate_judge(json_t *record, const json_t *active);
