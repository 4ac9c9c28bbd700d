// Compares the path of a request, still percent-encoded, with the pattern of a route.
#pragma once

#include "server/http/request.h"

typedef struct {
    const char *start;
    size_t length;
} Segment;

// On a match, the segments that met {parameters} are in `found`, and the others are untouched.
bool match_path(const char *pattern, const char *path, Segment found[MAX_PATH_PARAMETERS]);

// NULL unless the text decodes to UTF-8 with no NUL. The caller frees it.
char *percent_decode(Segment text);
