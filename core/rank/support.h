// That two items are liked together may be told only when it cannot point at a person.
#pragma once

#include "core/rank/query.h"

enum { SUPPORT = 3, SUPPORT_FOR_STRANGERS = 5 };

// Whether enough people, other than the query's user and those erased since, liked both items when
// the desk's model was trained. The items are in dense ids. It gives up on a long search.
bool is_supported(const Desk *desk, const Query *query, Id first, Id second);

// Whether so few people liked the item that all a model has learnt of it is their own histories.
// Asking about such an item would list the rest of what they like, so a stranger may not.
static inline bool is_confided(const Trained *trained, Id dense) {
    uint32_t fans = rows_length(&trained->setting.fans, dense);
    return fans > 0 && fans < SUPPORT_FOR_STRANGERS;
}
