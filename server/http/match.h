// Compares the path of a request, still percent-encoded, with the patterns of routes.
#pragma once

#include "server/http/request.h"

typedef struct {
    const char *start;
    size_t length;
} Segment;

// On a match, the segments that met {parameters} are in `found`, and the others are untouched.
bool match_path(const char *pattern, const char *path, Segment found[MAX_PATH_PARAMETERS]);

// The position in `routes` of the first that takes this request, or else of the NULL that ends
// them. Routes that need no credential also take HEAD.
size_t match_route(const Route *const *routes, const char *method, const char *path,
                   Segment found[MAX_PATH_PARAMETERS]);

// NULL unless the text decodes to UTF-8 with no NUL. The caller frees it.
char *percent_decode(Segment text);
