// What the graph says about each item, as a matrix of items by nodes.
#pragma once

#include "core/data/dataset.h"
#include "core/math/sparse_matrix.h"

// A row holds the item's neighbours that some other item has too. Rare ones weigh more, and each
// row has unit length. An item counts as its own neighbour, so that an edge between two items is
// something they share.
SparseMatrix facts_new(const Dataset *data);
