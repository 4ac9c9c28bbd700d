// The parts of `ease` that `auto` uses for one of its members.
#pragma once

#include "core/models/links/links.h"

// regularisation, graph_weight, dense_items and so on.
extern const Option EASE_OPTIONS[];

// Settles those of them that are automatic, by validation where fitting is quick. `facts` are from
// facts_new.
bool ease_settle(const Lesson *lesson, const SparseMatrix *facts, Error *error);

// Fits the table on `data`, with settled options.
bool ease_links(const Lesson *lesson, const Dataset *data, const SparseMatrix *facts,
                SparseMatrix *links, Error *error);

size_t ease_bytes_needed(const Dataset *data, const Options *options);
