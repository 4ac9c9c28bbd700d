#include "server/auth/token.h"
#include "server/http/request.h"

enum { USUAL_SECONDS = 3600, LONGEST_SECONDS = 30 * 86400 };

static bool mint_token(Request *request, Error *error) {
    Fields fields;
    const char *user = NULL;
    int64_t seconds = USUAL_SECONDS;
    if (!request_fields(request, NAMES("user", "expires_in"), &fields, error) ||
        !field_id(&fields, "user", &user, error) ||
        !field_integer(&fields, "expires_in", 1, LONGEST_SECONDS, &seconds, error))
        return false;
    Time expires = (request->now / SECOND + seconds) * SECOND;
    g_autofree char *token = token_sign(keys_of(request->app->keys, ROLE_API)[0], user, expires);

    JsonWriter out = {.arena = request->arena};
    put_open(&out, NULL, '{');
    put_text(&out, "token", token);
    put_time(&out, "expires", expires);
    put_close(&out, '}');
    return reply_written(request, 200, &out);
}

const Route TOKEN_ROUTES[] = {
    {"POST", "/tokens", mint_token, .role = ROLE_API, .body = BODY_OPTIONAL_JSON},
    {0},
};
