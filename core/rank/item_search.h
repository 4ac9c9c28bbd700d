// Finds items by words of their title or id, for a person who is typing.
#pragma once

#include "core/rank/query.h"

enum { MAX_SEARCH_WORDS = 8 };

// Up to `most` items, hidden ones included, that hold each of the text's first MAX_SEARCH_WORDS
// words, in any case. The item whose id is the text comes first, and then the most liked.
Ids item_search(const View *view, const char *text, size_t most, Arena *arena);
