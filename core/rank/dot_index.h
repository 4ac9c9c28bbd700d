// Finds the items with the highest query·vector + bias: exactly, but from a quarter of the bytes.
// An index never changes, so any number of threads may search it.
#pragma once

#include "core/rank/top.h"

typedef struct DotIndex DotIndex;

// Borrows `vectors` [count][size] and `biases` [count], which may be NULL. All must be finite.
DotIndex *dot_index_new(const float *vectors, const float *biases, size_t count, size_t size);
void dot_index_free(DotIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DotIndex, dot_index_free)

// Leaves in `top` what offering it every item would.
void dot_index_search(const DotIndex *index, const float *query, Top *top, Arena *arena);

// Calls `visit` for every item whose score may reach `*floor`, which `visit` may raise as it goes.
typedef void DotVisit(void *context, Id item);
void dot_index_visit(const DotIndex *index, const float *query, const float *floor, DotVisit *visit,
                     void *context, Arena *arena);

// The scores of these items, bit for bit as a search gives them.
void dot_index_score(const DotIndex *index, const float *query, const Id *items, size_t count,
                     float *scores);
