// What the members of `auto` are kept from, so that the network can learn how well they predict it.
#pragma once

#include "core/models/model.h"

enum { MOST_FOLDS = 6 };

// The training part, less what the members must not see.
typedef struct {
    const Lesson *lesson;
    uint32_t number; // different folds hide different likes
    uint64_t seed;
    bool on_impressions;
    Dataset *seen;
} Fold;

Fold fold_new(const Lesson *lesson, uint32_t number);
void fold_clear(Fold *fold);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fold, fold_clear)

// Such a user is hidden altogether, and comes back as a visitor.
bool fold_hides_user(const Fold *fold, Id user);

// Whether or not there is a like between them, so that the hidden showings are a fair sample.
bool fold_hides_pair(const Fold *fold, Id user, Id item);

// The place in a history from which all of it is hidden.
uint32_t fold_cut(const Fold *fold, Id user);
