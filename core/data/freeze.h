// Turns the live data into what a job learns from.
#pragma once

#include "core/data/dataset.h"
#include "core/data/view.h"

// Holds the users who like or were shown something, every item, and every entity with an edge.
// Items come before the other nodes. Otherwise users and nodes keep the order of their live ids.
Dataset *dataset_freeze(const View *view);

// Roughly the memory that the dataset and its split into training and validation will take.
size_t dataset_bytes_needed(const View *view);
