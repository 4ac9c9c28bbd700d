// Item-to-item tables. Row i says how much a like of item i speaks for each other item, and a
// user's scores are the sum of the rows of their likes.
#pragma once

#include "core/math/sparse_matrix.h"
#include "core/models/model.h"

// How many entries the rows of a table keep. In a large catalogue the rows of popular items stay
// long, since most requests read those, and the others shrink so that the table stays small.
typedef struct {
    const Rows *fans;
    size_t longest;
    double per_fan;
} LinkQuota;

LinkQuota link_quota(const Dataset *data, size_t longest);
size_t link_quota_of(const LinkQuota *quota, Id item);
size_t link_quota_bytes(const Dataset *data, size_t longest); // of a whole table, at the most

void links_store(const SparseMatrix *links, const char *name, Arrays *arrays);
SparseMatrix links_open(Shelf *shelf, const char *name, uint32_t count, Id limit); // borrowed

// One way to read a history. Each like counts `decay` times as much as the next one.
typedef struct {
    float decay;
    size_t latest; // no more likes than this are read
} Reading;

typedef struct {
    size_t count;
    const Id *items;
    float *weights;
} WeightedLikes;

// Up to `count` likes from place `first`.
Likes likes_slice(Likes likes, size_t first, size_t count);

WeightedLikes likes_read(const Likes *likes, Reading reading, Arena *arena);

// The number of entries that links_add adds.
size_t links_terms(const SparseMatrix *links, const WeightedLikes *likes);
void links_add(const SparseMatrix *links, const WeightedLikes *likes, Tally *tally, size_t channel);

// The entry of a table, or 0.
float links_between(const SparseMatrix *links, Id from, Id to);

// The places of `values`, from the highest value down and then by place. The caller frees them.
Id *order_descending(const float *values, uint32_t count);
