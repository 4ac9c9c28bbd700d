// What a job learns from: the data as of one moment, in dense ids. Nodes below n_items are items.
#pragma once

#include <glib.h>

#include "core/data/graph.h"
#include "core/data/rows.h"

// One user's interest in one item.
typedef struct {
    Id user, item;
    float weight;
    Time time; // or NO_TIME
} Like;

// An item that was shown to a user, once for each showing.
typedef struct {
    Id user, item;
    bool clicked; // interest followed this showing
    Time time;
} Impression;

typedef struct {
    uint32_t n_users, n_items;
    Rows likes;     // items by user, each once: oldest first with times, else in no useful order
    Time *times;    // beside likes.ids; NULL when most events have none
    float *weights; // beside likes.ids
    Rows fans;      // users by item, ascending
    Graph graph;

    size_t n_impressions;
    Impression *impressions; // by user

    // The live id of each dense one. NULL in a dataset that no View gave.
    Id *user_ids, *node_ids, *relation_ids;
    bool *recommendable; // [n_items]; false for hidden items and those without a record
} Dataset;

// `likes` holds each user and item once, in any order. The dataset takes over `graph`.
// Where most likes have a time, the rest get the earliest one.
Dataset *dataset_new(uint32_t n_users, uint32_t n_items, const Like *likes, size_t count,
                     Graph graph);

// A copy with the same ids and graph, and only the likes whose place in likes.ids `keep` marks.
Dataset *dataset_subset(const Dataset *data, const bool *keep);

void dataset_free(Dataset *data);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dataset, dataset_free)

Likes dataset_likes(const Dataset *data, Id user);

// Users per item, [n_items], for the caller to free. With times a like fades: its half-life is half
// the mean age of all likes, so that the measure suits a news site and a library alike.
float *dataset_popularity(const Dataset *data);
