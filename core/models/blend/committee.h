// How `auto` learns: it fits its members on several folds of the training part, fits the blending
// network on what each fold hid from them, drops the members that add nothing, and fits the rest
// on everything. These are the learning functions of its descriptor.
#pragma once

#include "core/models/model.h"

size_t committee_bytes_needed(const Dataset *data, const Options *options);
void *committee_study(const Lesson *lesson, Error *error);
bool committee_absorb(void *student, Error *error);
void committee_freeze(void *student, Arrays *arrays);
void committee_dismiss(void *student);
