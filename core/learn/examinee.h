// A trained model dressed as a Model of its own, so that an Exam can put to it the questions that
// validation never asks: for visitors, and among some items only.
#pragma once

#include "core/models/trained.h"

// The scorer of EXAMINEE.
typedef struct {
    const Trained *trained;
    bool visitors;   // it is not told who the users are
    const Id *among; // it ranks these items only; NULL for all
    size_t n_among;
} Examinee;

extern const Model EXAMINEE;
