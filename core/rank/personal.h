// The model's order for one person, with newcomers placed in it by their neighbours in the graph.
#pragma once

#include "core/rank/person.h"
#include "core/rank/ranker.h"

typedef struct Personal Personal;

// NULL when there is no model, or when it knows nothing that the person likes.
Personal *personal_new(Person *person);

Source personal_source(const Personal *personal);
Ranker personal_ranker(Personal *personal);
void personal_predict(Personal *personal, Ids items, float *probabilities);

// What model->prepare gave.
void *personal_model_query(const Personal *personal);

// The model's best familiar items among those that `mask` allows, in live ids and best first.
// Returns how many.
size_t personal_search_familiar(Personal *personal, size_t k, Mask mask, Scored **found);
