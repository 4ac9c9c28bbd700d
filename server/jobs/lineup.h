// What the files behind versions.h share.
//
// Readers find the versions through one atomic pointer to a Lineup, which never changes, and they
// are inside the live data while they use it. Every change is written to the database first, and a
// refresh then makes memory match it. So start-up, activation, erasure and a replica take one path.
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "server/jobs/versions.h"
#include "storage/records.h"

// The setting that holds "active", "pinned", "keep" and "split".
#define SERVING "serving"

typedef struct {
    uint32_t number;
    json_t *record;
    Trained *trained; // NULL while loading, and when damaged
    char *damage;     // why it does not load, or NULL
    int64_t n_users;  // that it had rows for when it was loaded
} Version;

typedef struct {
    json_t *serving;
    uint64_t erasures, generation; // of the live data, when this was made
    const Version *active;         // the one that answers: an older one if the chosen is damaged
    struct {
        uint32_t id; // 0 when none is running
        double share;
        const Version *challenger;
    } split;
    size_t count;
    Version *all[]; // newest first
} Lineup;

struct Versions {
    Store *store;
    size_t keep;
    bool in_server; // rather than in a command
    _Atomic(Lineup *) lineup;
    atomic_int_fast64_t replies[2]; // by the control and the challenger of the running split

    pthread_mutex_t changing; // held from reading the lineup for a change, until the refresh
    bool has_keeper;          // a thread that loads and reloads in the background
    pthread_t keeper;
    sem_t stop; // tells it to end
};

const Version *lineup_find(const Lineup *lineup, uint32_t number);

// The version, if it can answer now. Otherwise the error says why not.
const Version *lineup_require(const Lineup *lineup, int64_t number, Error *error);

void lineup_free(Lineup *lineup); // with its versions

// Writes how the request ids of one side of a split begin, and returns the length of that.
size_t request_id_prefix(uint32_t version, uint32_t split, char id[static REQUEST_ID_SIZE]);

// ---- These need versions->changing

// Makes memory match the database. Versions that are not in use load only until `deadline`, on the
// monotonic clock, and wait for a later refresh after that.
bool lineup_refresh(Versions *versions, int64_t deadline, Error *error);

// A refresh that must leave this version ready to answer.
bool lineup_load(Versions *versions, uint32_t number, Error *error);

// A copy of the setting to change, with the replies of a running split counted in.
json_t *serving_copy(const Versions *versions);
bool serving_save(Versions *versions, const json_t *serving, Error *error);
void serving_end_split(json_t *serving);
