// The rate limit on browser tokens. Its memory is fixed, and it takes no lock.
#pragma once

#include "core/base/types.h"

// A token that has rested may make this many seconds' worth of requests at once.
enum { BURST_SECONDS = 5 };

typedef struct RateLimit RateLimit; // free it with g_free

RateLimit *rate_limit_new(int64_t per_second); // 0 allows everything

// Counts a request at `now`, in monotonic microseconds, unless the token is over its limit.
bool rate_limit_allow(RateLimit *limit, uint32_t fingerprint, int64_t now);
