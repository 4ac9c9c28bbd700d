// Samples what lies one, two and more hops from each item in the graph.
#pragma once

#include "core/data/dataset.h"

// Row item · depth + l holds up to `width` nodes that are l + 1 hops from the item. None is the
// item itself or in an earlier row of the same item.
Rows hops_sample(const Dataset *data, size_t depth, uint32_t width, uint64_t seed);
