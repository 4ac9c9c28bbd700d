// A file with no name on the database's disk, for what waits there instead of in memory. It is
// written from its start, and then read from its start.
#pragma once

#include <stdio.h>

#include "core/base/error.h"

// fclose removes it.
FILE *spool_open(const char *database, Error *error);

bool spool_write(FILE *spool, const void *bytes, size_t size, Error *error);
bool spool_rewind(FILE *spool, Error *error);
bool spool_read(FILE *spool, void *bytes, size_t size, Error *error);
