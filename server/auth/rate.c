// The generic cell rate algorithm: each token has one number, the time at which its allowance will
// be whole again. Tokens share slots, but so many that two busy ones seldom meet.
#include "server/auth/rate.h"

#include <glib.h>
#include <stdatomic.h>

#include "core/base/rng.h"

enum { SLOTS = 1 << 18 };

struct RateLimit {
    int64_t interval; // what one request costs, in microseconds
    _Atomic int64_t rested_at[SLOTS];
};

RateLimit *rate_limit_new(int64_t per_second) {
    RateLimit *limit = g_new0(RateLimit, 1);
    limit->interval = per_second ? SECOND / per_second : 0;
    return limit;
}

bool rate_limit_allow(RateLimit *limit, uint32_t fingerprint, int64_t now) {
    _Atomic int64_t *slot = &limit->rested_at[mix64(fingerprint) % SLOTS];
    int64_t before = *slot, after;
    do {
        after = MAX(before, now) + limit->interval;
        if (after - now > BURST_SECONDS * SECOND)
            return false;
    } while (!atomic_compare_exchange_weak(slot, &before, after));
    return true;
}
