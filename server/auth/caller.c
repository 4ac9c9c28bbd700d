#include "server/auth/caller.h"

bool caller_resolve_user(const Caller *caller, const char **user, Error *error) {
    if (caller->role != ROLE_TOKEN)
        return true;
    if (*user && g_strcmp0(*user, caller->user) != 0)
        return error_set(error, ERROR_FORBIDDEN, "%s; leave 'user' out",
                         caller->user ? "this token is for another user"
                                      : "this token is for no user");
    *user = caller->user;
    return true;
}

bool caller_sees(const Caller *caller, const char *field) {
    if (!caller->public_fields)
        return true;
    for (const char *const *name = caller->public_fields; *name; name++)
        if (g_ascii_strcasecmp(*name, field) == 0)
            return true;
    return false;
}
