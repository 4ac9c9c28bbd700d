// Rows as triples.
#pragma once

#include "storage/import/scan.h"

// `view` is for the warning that the graph and the items hardly share ids.
bool triples_scan(Scan *scan, const View *view, Staging *staging, Error *error);
