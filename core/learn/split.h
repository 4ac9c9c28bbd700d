// Cuts likes off a dataset, to measure on.
#pragma once

#include "core/data/dataset.h"

typedef struct {
    Dataset *train, *held; // with the ids and graph of the whole. Impressions are divided too.
} Split;

// `held` marks places in data->likes.ids. A showing of a liked item goes where that like goes, and
// the ignored ones are divided in the same proportion.
Split split_marked(const Dataset *data, const bool *held, uint64_t seed);

// Holds out about `share` of each user's likes and `most` at the most, but never their only one:
// the latest when there are times and `by_time` is set, else random ones.
Split split_per_user(const Dataset *data, double share, uint32_t most, bool by_time, uint64_t seed);

// The cut that training validates on.
Split split_validation(const Dataset *data, uint64_t seed);

void split_clear(Split *split);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Split, split_clear)
