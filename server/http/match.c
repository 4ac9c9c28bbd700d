#include "server/http/match.h"

#include <string.h>

bool match_path(const char *pattern, const char *path, Segment found[MAX_PATH_PARAMETERS]) {
    Segment segments[MAX_PATH_PARAMETERS];
    size_t count = 0;
    while (*pattern) {
        if (*pattern != '{') {
            if (*pattern++ != *path++)
                return false;
            continue;
        }
        size_t length = strcspn(path, "/");
        if (length == 0)
            return false;
        segments[count++] = (Segment){path, length};
        path += length;
        pattern = strchr(pattern, '}') + 1;
    }
    if (*path)
        return false;
    memcpy(found, segments, count * sizeof *segments);
    return true;
}

static bool takes_method(const Route *route, const char *method) {
    return strcmp(route->method, method) == 0 ||
           (route->role == ROLE_NOBODY && strcmp(method, "HEAD") == 0);
}

size_t match_route(const Route *const *routes, const char *method, const char *path,
                   Segment found[MAX_PATH_PARAMETERS]) {
    size_t i = 0;
    while (routes[i] &&
           !(takes_method(routes[i], method) && match_path(routes[i]->path, path, found)))
        i++;
    return i;
}

char *percent_decode(Segment text) {
    char *decoded = g_uri_unescape_segment(text.start, text.start + text.length, NULL);
    if (decoded && !g_utf8_validate(decoded, -1, NULL))
        g_clear_pointer(&decoded, g_free);
    return decoded;
}
