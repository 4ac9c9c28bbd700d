// The stored models, all held open in memory, and which of them answers whom.
#pragma once

#include <jansson.h>

#include "core/base/rng.h"
#include "core/models/trained.h"
#include "server/app.h"

enum { DEFAULT_KEPT_VERSIONS = 3 };

// Needs app->store. Returns once the active version serves; the others load in the background.
// The newest `keep` versions are kept, beside those in use. A command passes 0: it then loads only
// the versions in use, and keeps as many as the server was last told to.
Versions *versions_open(App *app, size_t keep, Error *error);
void versions_close(Versions *versions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Versions, versions_close)

typedef struct {
    const Trained *trained; // NULL while there is no model
    uint32_t version;       // 0 while there is no model
    uint32_t split;         // the online split that made this choice, or 0
} VersionChoice;

// Picks version `asked`; with 0, the user's side of a split, or else the active one. `user` may be
// NULL. Takes no lock. The caller must be inside the live data, and the model lasts until it
// leaves.
bool versions_choose(Versions *versions, uint32_t asked, const char *user, VersionChoice *choice,
                     Error *error);

// Names a reply, so that events can point back at it.
enum { REQUEST_ID_SIZE = 48 };
void choice_request_id(const VersionChoice *choice, Rng *rng, char id[static REQUEST_ID_SIZE]);

// Counts a list of recommendations towards the click rate of a split.
void versions_count_reply(Versions *versions, const VersionChoice *choice);

// {"active", "pinned", "versions"}, as GET /admin/models gives them. Takes no lock.
json_t *versions_describe(Versions *versions);

// The record of the version that answers, or NULL.
json_t *versions_active_record(Versions *versions);

// False after a rollback and during a split, which the schedule must leave alone.
bool versions_follow_schedule(Versions *versions);

// ---- Changes, which wait for the disk

// On purpose: ends a split, and a rollback then stays. Returns the version's description.
json_t *versions_activate(Versions *versions, int64_t version, Error *error);

// Stores a model, loads it back, and drops old versions. It becomes active unless the record says
// "held_back", or it was `scheduled` and the schedule is not followed. Returns its number, or 0.
// Clears `arrays`. For one thread at a time.
uint32_t versions_publish(Versions *versions, Arrays *arrays, const json_t *record, bool scheduled,
                          const Watch *watch, bool *activated, Error *error);

// An online split sends a share of the users to another version. Each returns its description.
json_t *split_start(Versions *versions, int64_t version, double share, Error *error);
json_t *split_end(Versions *versions, Error *error);
json_t *split_describe(Versions *versions, Error *error);

// Appends Prometheus text.
void versions_write_metrics(Versions *versions, GString *text);
