// Small simulated datasets with a planted pattern.
#pragma once

#include "core/data/dataset.h"

// Users and items fall into groups by their number, and users like items of their own group.
// In the graph every item has a genre, which is its group, and a colour, which says nothing, and
// every third item is followed by a sequel in its group.
typedef struct {
    uint32_t users, items;
    uint32_t likes;  // of each user; no more than the items in a group
    uint32_t groups; // 0 or 1 makes the likes random
    bool without_graph;
    bool timed; // likes are then hours or days apart
    bool shown; // each like follows a showing, and beside it another item was shown
    uint64_t seed;
} Simulation;

Dataset *simulate(Simulation plan);

bool simulated_likes(const Dataset *data, Id user, Id item);
