// For each item, the few others that the same people like most distinctly.
#pragma once

#include "core/base/pool.h"
#include "core/data/dataset.h"
#include "core/models/arrays.h"

// Adds the ragged arrays "companions" and "companion_strengths", strongest first. A strength is in
// (0, 1]: the cosine between the two items' fans, shrunk where it rests on few people.
void companions_add(const Dataset *data, Pool *pool, Arrays *arrays);
