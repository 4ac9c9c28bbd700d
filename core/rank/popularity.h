// The order for someone of whom nothing is known. With no model it is the number of people who like
// an item now. A model's counts favour recent likes, and those that came since are added to them.
#pragma once

#include "core/rank/ranker.h"

Ranker popularity_ranker(const Desk *desk);

// The chance that an unknown person takes the item rather than one drawn at random.
float popularity_probability(const Desk *desk, Id item);
