// Writes a page of recommendations as JSON.
#pragma once

#include "core/rank/query.h"
#include "server/json/writer.h"

// Adds "items", and "next" where there is more, to an open object. `wanted` holds the attributes
// to return with each item, and has NULL for its ids when none were asked for.
void put_page(JsonWriter *out, const View *view, const Query *query, Ids wanted, const Page *page);
