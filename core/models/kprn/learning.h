// How `kprn` learns.
#pragma once

#include "core/learn/network.h"

extern const Network KPRN_NETWORK;

size_t kprn_bytes_needed(const Dataset *data, const Options *given);
