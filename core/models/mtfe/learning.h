// How `mtfe` learns: each like of a window predicts the next.
#pragma once

#include "core/learn/network.h"

extern const Network MTFE_NETWORK;

size_t mtfe_bytes_needed(const Dataset *data, const Options *options);
