// Events, items and triples as CSV that imports again to the same data.
#pragma once

#include <stdio.h>

#include "storage/staging.h"

// The data as of the moment of the call, however long `out` takes.
bool export_data(Live *live, ImportKind kind, FILE *out, Error *error);
