// The published models that `auto` can take in as a member.
#pragma once

#include "core/models/blend/member.h"

extern const char *const GUEST_NAMES[]; // "none" first; ends with NULL
