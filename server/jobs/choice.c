// Which version answers a request. This is the read path: no lock, and no allocation.
#include <zlib.h>

#include "core/base/rng.h"
#include "server/jobs/lineup.h"

// Depends on the name alone, so that a user keeps their side on every replica and after a restart.
static bool is_challenged(const Lineup *lineup, const char *user) {
    Rng rng = rng_new(crc32_z(0, (const Bytef *)user, strlen(user)), lineup->split.id);
    return rng_uniform(&rng) < lineup->split.share;
}

bool versions_choose(Versions *versions, uint32_t asked, const char *user, VersionChoice *choice,
                     Error *error) {
    const Lineup *lineup = versions->lineup;
    *choice = (VersionChoice){0};
    Live *live = store_live(versions->store);
    bool current = view_counts(live_enter(live))->generation == lineup->generation;
    live_leave(live);
    if (!current) // a replica has loaded afresh, and these models' ids mean nothing now
        return !asked || error_set(error, ERROR_BUSY, "the models are still loading; try again");

    const Version *version = lineup->active;
    if (asked) {
        version = lineup_require(lineup, asked, error);
        if (!version)
            return false;
    } else if (lineup->split.id && user) {
        choice->split = lineup->split.id;
        if (is_challenged(lineup, user))
            version = lineup->split.challenger;
    }
    if (version) {
        choice->trained = version->trained;
        choice->version = version->number;
    }
    return true;
}

// Not snprintf, which takes a fiftieth of a whole request. Returns the end of the text.
static char *write_hex(char *text, uint64_t number) {
    for (int shift = 60; shift >= 0; shift -= 4)
        *text++ = "0123456789abcdef"[number >> shift & 15];
    *text = '\0';
    return text;
}

size_t request_id_prefix(uint32_t version, uint32_t split, char id[static REQUEST_ID_SIZE]) {
    return (size_t)(write_hex(id, (uint64_t)version << 32 | split) - id);
}

void choice_request_id(const VersionChoice *choice, Rng *rng, char id[static REQUEST_ID_SIZE]) {
    write_hex(id + request_id_prefix(choice->version, choice->split, id), rng_next(rng));
}

void versions_count_reply(Versions *versions, const VersionChoice *choice) {
    const Lineup *lineup = versions->lineup;
    if (choice->split && choice->split == lineup->split.id)
        versions->replies[choice->version == lineup->split.challenger->number]++;
}
