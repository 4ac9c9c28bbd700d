// Counts the values of the items on a page, to keep it within the query's caps.
#pragma once

#include "core/rank/key_table.h"
#include "core/rank/query.h"

typedef struct {
    const View *view;
    size_t n_caps;
    const Cap *caps;
    KeyTable used;    // by field and value: how many items of the page have it
    KeyTable counted; // by field and value: one more than the last item that was counted for it
    bool refused;     // it has turned an item away
} Quota;

Quota quota_new(const Desk *desk, const Query *query);

// An item that lacks a capped field is always allowed.
bool quota_allows(Quota *quota, Id item);
void quota_count(Quota *quota, Id item);
