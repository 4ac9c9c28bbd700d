// The request of EVALUATE_JOB is that of POST /admin/evaluate, but that its test events are live
// ids. A job's record outlasts the job, and must not keep the name of a user who is erased later.
#pragma once

#include <jansson.h>

#include "core/data/view.h"

extern const char *const EVALUATION_FIELDS[]; // ends with NULL

// Adds a test event to the request. One whose user or item is unknown is only counted.
void evaluation_add_test(json_t *request, const View *view, const char *user, const char *item);
