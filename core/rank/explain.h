// Finds reasons for the items of a page, and lets through only those that are true now and that
// the caller may see.
#pragma once

#include "core/rank/facts.h"
#include "core/rank/neighbourhood.h"

// What the reasons start from.
typedef struct {
    Ids anchors; // the person's likes, oldest first, or the seeds of a similarity query
    bool seeds;
    const Neighbourhood *near;
    void *model_query; // NULL when the model did not rank the page
} Grounds;

const Whys *explain_page(const Desk *desk, const Query *query, const Grounds *grounds,
                         const Page *page);

// The titles that the query's caller may see.
Titles titles_for(const View *view, const Stranger *stranger);
