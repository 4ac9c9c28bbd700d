// A file becomes events, items or triples: all of it, or nothing.
#pragma once

#include "storage/import/scan.h"

// `fd` is a regular file, and stays the caller's. Returns the report, as openapi.yaml describes it.
json_t *import_file(Store *store, int fd, const ImportOptions *options, ImportWatcher watcher,
                    Error *error);

// The same for a file in memory, with no options and no report.
bool import_bytes(Store *store, ImportKind kind, const char *bytes, size_t length, Error *error);
