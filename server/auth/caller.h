// Who is asking.
#pragma once

#include "core/base/error.h"

// Each role may do all that those before it may.
typedef enum { ROLE_NOBODY, ROLE_TOKEN, ROLE_API, ROLE_ADMIN } Role;

typedef struct {
    Role role;
    const char *user; // a token's subject; NULL for keys, and for a token that has none
    // The only attributes and relations that the caller may see or filter by, ending with NULL.
    // NULL for keys, which see everything.
    const char *const *public_fields;
} Caller;

// Settles whom a request is about. `*user` comes in as the user that the request names, or NULL.
// With a token, NULL becomes the token's own user, and anyone else is ERROR_FORBIDDEN.
bool caller_resolve_user(const Caller *caller, const char **user, Error *error);

// Whether the caller may see an attribute or relation. ASCII case is ignored.
bool caller_sees(const Caller *caller, const char *field);
