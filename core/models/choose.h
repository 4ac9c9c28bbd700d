// The last step of a model that re-ranks, and of one that gives its own reasons.
#pragma once

#include "core/models/model.h"

typedef void ScoreItems(void *query, const Id *items, size_t count, float *scores, Arena *arena);

// Offers `top` the items of `shortlist` with their exact scores.
void choose_items(const Top *shortlist, ScoreItems *score, void *query, Top *top, Arena *arena);

// Sorts `found`, copies its `most` strongest to `reasons`, and returns how many those are.
size_t choose_reasons(Reason *found, size_t count, Reason *reasons, size_t most);
