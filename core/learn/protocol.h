// The ways in which an evaluation divides the data into what a model learns and what it is asked.
#pragma once

#include "core/base/error.h"
#include "core/data/dataset.h"

typedef enum {
    PROTOCOL_TIME,      // the latest fifth of each user's likes
    PROTOCOL_RANDOM,    // a random fifth of each user's likes
    PROTOCOL_LAST,      // each user's last like
    PROTOCOL_CLICKS,    // of all likes, 60% to learn from, 20% unused and 20% to ask about
    PROTOCOL_NEW_ITEMS, // every like of a fifth of the items, which are ranked among themselves
    PROTOCOL_NEW_USERS, // a fifth of the users, who then come with five likes
    PROTOCOL_GIVEN,     // likes that the caller brings
} Protocol;

extern const char *const PROTOCOL_NAMES[]; // of all but PROTOCOL_GIVEN; ends with NULL

// All three have the ids and the graph of the whole.
typedef struct {
    Dataset *taught; // what models learn from
    Dataset *known;  // the histories that they are asked with; `taught` itself but for new users
    Dataset *held;   // the right answers
} Trial;

// The protocols that ignore the order of time also hide the times, as the papers do.
bool trial_cut(const Dataset *data, Protocol protocol, uint64_t seed, Trial *trial, Error *error);

// `test` is in dense ids and may hold repeats. Those of its likes that `data` has are not taught.
Trial trial_given(const Dataset *data, const Like *test, size_t count, uint64_t seed);

// Deals the items' places in the graph out anew: the same facts, about the wrong items.
void dataset_shuffle_graph(Dataset *data, uint64_t seed);

void trial_clear(Trial *trial);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)
