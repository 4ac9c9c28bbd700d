// Chooses the items that the network of `auto` ranks.
#pragma once

#include "core/models/blend/panel.h"

// About `wanted` items that the mask allows, or all of those if there are fewer: the ones that the
// tables favour, with a rough score, and then popular ones. They are not sorted.
size_t hearing_shortlist(const Hearing *hearing, size_t wanted, Mask mask, Scored **shortlist,
                         Arena *arena);
