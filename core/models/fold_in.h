// Gives a vector to a person whom training did not see, or whose likes have changed since.
//
// Trained users show how a vector follows from the mean vector of the items liked. That map is
// fitted once, so a request pays for one mean and one small product, whatever the model.
#pragma once

#include "core/models/model.h"

// Adds the array "fold_in". `users` is [n_users][size] and `items` is [n_items][size].
void fold_in_freeze(const Dataset *learnt, const float *users, const float *items, size_t size,
                    Arrays *arrays);

typedef struct {
    const Setting *setting;
    const float *users, *items, *map;
    size_t size;
} FoldIn;

FoldIn fold_in_open(const Setting *setting, Shelf *shelf, const float *users, const float *items,
                    size_t size);

// [size]. The trained vector itself when nothing has changed.
const float *fold_in_vector(const FoldIn *fold, const Taste *taste, Arena *arena);
