// Reads the fields of a query that name attributes and relations: `filter`, `cap` and `fields`.
// A name that the caller may not see is refused alike whether or not anything has it.
#pragma once

#include "core/rank/query.h"
#include "server/auth/caller.h"
#include "server/json/fields.h"
#include "server/json/writer.h"

enum { MAX_FILTER_FIELDS = 32, MAX_FILTER_VALUES = 1000, MAX_CAPS = 8, MAX_WANTED_FIELDS = 100 };

bool read_filter(const Fields *body, const Caller *caller, const Desk *desk, Query *query,
                 Error *error);
bool read_caps(const Fields *body, const Caller *caller, const Desk *desk, Query *query,
               Error *error);

// The attributes to return, each once. `wanted->ids` is NULL when `fields` is absent.
bool read_wanted_fields(const Fields *body, const Caller *caller, const Desk *desk, Ids *wanted,
                        Error *error);

// Adds "warnings" when those three name a field that no item has, as a misspelt one is.
void put_unknown_fields(JsonWriter *out, const Fields *body, const View *view);
