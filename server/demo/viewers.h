// Simulated viewers for the demo's films. The same catalogue always gives the same events.
#pragma once

#include <glib.h>

#include "core/data/view.h"

// A CSV file of events, of which the latest is at `now`. The caller frees it.
GString *simulate_viewers(const View *view, Time now);
