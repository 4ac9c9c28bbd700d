// The order of likeness to some items. It adds up what there is of three signs: shared neighbours
// in the graph, shared fans, and the angle between the model's item vectors.
#pragma once

#include "core/rank/neighbourhood.h"
#include "core/rank/ranker.h"

// `seeds` are items, each once, and `near` is their neighbourhood.
Ranker likeness_ranker(const Desk *desk, const Query *query, Ids seeds, const Neighbourhood *near);
