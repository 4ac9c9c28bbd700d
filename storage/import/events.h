// Rows as events.
#pragma once

#include "storage/import/scan.h"

// The event lasts for the call. ERROR_INVALID makes its row a bad one; other errors end the scan.
typedef bool (*EventSink)(void *context, const EventInput *event, Error *error);

// `view` says how each type counts, for the report, and may be NULL.
bool events_scan(Scan *scan, const View *view, EventSink sink, void *context, Error *error);

// Reads a file as an import with no options would, and stores nothing.
bool events_read_file(const char *path, EventSink sink, void *context, Error *error);
