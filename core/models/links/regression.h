// Ridge regression of each item on all the others, in closed form (Steck, 2019).
//
// With Z the observations and P = (ZᵀZ + diag(penalties))⁻¹, the weight of item i in predicting
// item j is -P_ij / P_jj.
#pragma once

#include "core/models/links/links.h"

typedef struct {
    const SparseMatrix *observed; // Zᵀ: items by observers, who are users or entities
    uint32_t n_observers;
    const float *penalties; // [items], positive
    // This many of the most observed items are solved exactly, in cubic time. Each of the others
    // is regressed on a few more observed ones, in constant time.
    uint32_t dense_items;
    double seconds; // allowed for the whole job; with few, a very large tail is solved more roughly
    LinkQuota quota;
} Regression;

bool regression_links(const Regression *regression, Pool *pool, const Watch *watch,
                      SparseMatrix *links, Error *error);

// Roughly what that takes beside its input and its result.
size_t regression_bytes(uint32_t n_items, size_t n_observations, uint32_t dense_items);
