// The stored models, all held open in memory, and which of them answers whom.
#pragma once

#include <jansson.h>

#include "core/models/trained.h"

typedef struct App App;
typedef struct Versions Versions;

// Needs app->store. Returns once the active version serves; the others load in the background.
// The newest `keep` versions are kept, beside those in use.
Versions *versions_open(App *app, size_t keep, Error *error);
void versions_close(Versions *versions);

typedef struct {
    const Trained *trained; // NULL while there is no model
    uint32_t version;       // 0 while there is no model
    uint32_t split;         // the online split that made this choice, or 0
} Choice;

// Picks version `asked`; with 0, the user's side of a split, or else the active one. `user` may be
// NULL. Takes no lock. The caller must be inside the live data, and the model lasts until it
// leaves.
bool versions_choose(Versions *versions, uint32_t asked, const char *user, Choice *choice,
                     Error *error);

// Names a reply, so that events can point back at it.
enum { REQUEST_ID_SIZE = 48 };
void choice_request_id(const Choice *choice, char id[static REQUEST_ID_SIZE]);

// Counts a list of recommendations towards the click rate of a split.
void versions_count_reply(Versions *versions, const Choice *choice);

// Appends Prometheus text.
void versions_write_metrics(Versions *versions, GString *text);
