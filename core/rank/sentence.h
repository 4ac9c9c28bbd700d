// Puts a reason into plain English: "Because you watched Alien, also directed by Ridley Scott".
#pragma once

#include "core/models/model.h"
#include "core/rank/facts.h"
#include "core/rank/key_table.h"

typedef struct {
    Titles titles;
    Id user;          // whose events give the verb; may be NO_ID
    bool of_likeness; // reasons start from a seed, not from something that the user did
    Arena *arena;
    KeyTable verbs; // by item: the verb that was chosen for it
} Speaker;

// The reason is in live ids. A node with no title goes by its id.
const char *sentence_for(Speaker *speaker, const Reason *reason);
