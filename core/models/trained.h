// A trained model, open for serving. It never changes, so any number of threads may read it.
#pragma once

#include "core/learn/calibration.h"
#include "core/models/model.h"

// The array of each user's live id, by which storage files their rows.
#define USER_IDS_ARRAY "user_ids"

typedef struct {
    Id limit;
    Id *dense; // [limit], by live id
} DenseIds;

typedef struct {
    const Model *model;
    Options options;
    Arrays arrays; // the model's own, and the ones behind the fields below
    Setting setting;
    void *scorer;

    Calibration calibration;
    const Id *user_ids, *node_ids, *relation_ids; // live by dense; NO_ID for an erased user
    Rows companions; // by item: those that the same people like, strongest first
    const float *companion_strengths;

    DenseIds users, nodes;
} Trained;

// Together these add what every trained model carries beside its own arrays.
void trained_describe(const Dataset *data, Pool *pool, Arrays *arrays);
void trained_add_calibration(const Calibration *calibration, Arrays *arrays);

Calibration trained_read_calibration(Shelf *shelf);

// Takes over `arrays`, also on failure. They may come from a damaged file.
Trained *trained_open(const Model *model, const Options *options, Arrays *arrays, Error *error);
void trained_free(Trained *trained);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trained, trained_free)

// The dense id for a live one, or NO_ID when training never saw it.
static inline Id trained_user(const Trained *trained, Id user) {
    return user < trained->users.limit ? trained->users.dense[user] : NO_ID;
}

static inline Id trained_node(const Trained *trained, Id node) {
    return node < trained->nodes.limit ? trained->nodes.dense[node] : NO_ID;
}

static inline Id trained_item(const Trained *trained, Id node) {
    Id dense = trained_node(trained, node);
    return dense < trained->setting.n_items ? dense : NO_ID;
}
