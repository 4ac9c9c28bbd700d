// The parameters of `mtfe` and the part of its forward pass that learning and serving share.
#pragma once

#include "core/models/mtfe/timeline.h"
#include "core/models/options.h"
#include "core/models/supply.h"

enum { ATTENTION_LEARNT, ATTENTION_LATEST };

typedef struct {
    size_t dim, n_views;
    uint32_t n_items, window, recent;
    bool scales[N_SCALES], learnt_attention;
    Parameter entities;
    Parameter biases; // may have no values
    Lstm lstms[N_SCALES];
    Parameter queries, keys, values, beta;
    Rows hops; // row item · n_views + l holds the item's neighbours l + 1 hops away
} Mtfe;

// Leaves `hops` for the caller to fill in.
Mtfe mtfe_new(Supply supply, const Options *options, uint32_t n_items, uint32_t n_nodes);

// [count][dim]: view l of these items. `penalty` is that of each item.
Tensor *mtfe_item_view(const Mtfe *mtfe, Tape *tape, size_t l, const Id *items, size_t count,
                       float penalty);

// `recent` is NULL where there is one view, and so nothing for it to choose.
typedef struct {
    Tensor *user, *recent;
} Person;

// A row for each position that is asked about. `x` has view 0 of the item at every position.
Person mtfe_read_history(const Mtfe *mtfe, Tape *tape, Tensor *x, const Timeline *timeline);
