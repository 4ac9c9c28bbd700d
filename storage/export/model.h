// What a trained model knows, as CSV.
//
// These enter the live data for one batch of rows at a time, and wait for `out` in between, so a
// slow reader never keeps old data or an old model in memory.
#pragma once

#include <stdio.h>

#include "core/data/live.h"
#include "core/models/trained.h"

// Called inside the live data, for every batch. It gives the same model each time, or NULL.
typedef struct {
    const Trained *(*get)(void *context, Error *error);
    void *context;
} ModelGetter;

// user,rank,item,score: what POST /recommend would give each user.
bool export_recommendations(Live *live, ModelGetter model, size_t k, FILE *out, Error *error);

// item,d1,d2,...
bool export_embeddings(Live *live, ModelGetter model, FILE *out, Error *error);
