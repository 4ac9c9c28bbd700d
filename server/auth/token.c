#include "server/auth/token.h"

#include <string.h>

#include "core/base/times.h"
#include "server/auth/keys.h"
#include "server/json/fields.h"

enum { SIGNATURE_BYTES = 32, CLOCK_LEEWAY_SECONDS = 60 };

// JWT's base64 has another alphabet, and no padding.
static char *encode(const void *bytes, size_t length) {
    char *text = g_base64_encode(bytes, length);
    text[strcspn(text, "=")] = '\0';
    return g_strdelimit(g_strdelimit(text, "+", '-'), "/", '_');
}

static char *encode_json(json_t *taken) {
    json_auto_t *json = taken;
    g_autofree char *text = json_dumps(json, JSON_COMPACT);
    return encode(text, strlen(text));
}

static json_t *decode_json(const char *part) {
    g_autofree char *text = g_strconcat(part, "===", NULL);
    text[(strlen(part) + 3) / 4 * 4] = '\0';
    gsize length;
    g_autofree guchar *bytes =
        g_base64_decode(g_strdelimit(g_strdelimit(text, "-", '+'), "_", '/'), &length);
    return json_loadb((const char *)bytes, length, JSON_REJECT_DUPLICATES, NULL);
}

static char *signature(const char *key, const char *text, size_t length) {
    g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA256, (const guchar *)key, strlen(key));
    g_hmac_update(hmac, (const guchar *)text, (gssize)length);
    guchar digest[SIGNATURE_BYTES];
    gsize size = sizeof digest;
    g_hmac_get_digest(hmac, digest, &size);
    return encode(digest, size);
}

char *token_sign(const char *key, const char *user, Time expires) {
    g_autofree char *header = encode_json(json_pack("{s:s, s:s}", "alg", "HS256", "typ", "JWT"));
    g_autofree char *claims =
        encode_json(json_pack("{s:s*, s:I}", "sub", user, "exp", (json_int_t)(expires / SECOND)));
    g_autofree char *signed_part = g_strconcat(header, ".", claims, NULL);
    g_autofree char *seal = signature(key, signed_part, strlen(signed_part));
    return g_strconcat(signed_part, ".", seal, NULL);
}

static bool is_signed(const char *text, const char *seal, const char *const *keys) {
    for (; *keys; keys++) {
        g_autofree char *expected = signature(*keys, text, strlen(text) - strlen(seal) - 1);
        if (secret_equals(expected, seal))
            return true;
    }
    return false;
}

static bool refuse(Error *error, const char *reason) {
    return error_set(error, ERROR_UNAUTHENTICATED, "%s", reason);
}

static bool read_claims(json_t *claims, Time now, Token *token, Error *error) {
    double seconds = (double)now / SECOND;
    const json_t *expires = json_object_get(claims, "exp");
    if (!json_is_number(expires))
        return refuse(error, "the token has no expiry; give it 'exp', in Unix seconds");
    if (json_number_value(expires) <= seconds)
        return refuse(error, "the token has expired; get a new one");
    // JavaScript's Date.now() would otherwise make a token that lasts for ever.
    Time unused;
    if (!time_from_seconds(json_number_value(expires), &unused))
        return refuse(error, "the token's 'exp' must be in Unix seconds, not milliseconds");
    if (json_number_value(json_object_get(claims, "nbf")) > seconds + CLOCK_LEEWAY_SECONDS)
        return refuse(error, "the token is not valid yet");

    g_auto(Arena) arena = {0};
    const char *user = NULL;
    if (!field_id(&(Fields){.object = claims, .arena = &arena}, "sub", &user, error)) {
        error->kind = ERROR_UNAUTHENTICATED;
        return error_prefix(error, "the token's ");
    }
    token->user = g_strdup(user);
    return true;
}

bool token_verify(const char *text, const char *const *keys, Time now, Token *token, Error *error) {
    g_auto(GStrv) parts = g_strsplit(text, ".", 4);
    if (g_strv_length(parts) != 3)
        return refuse(error, "the credential is neither a key nor a browser token");
    if (!is_signed(text, parts[2], keys))
        return refuse(error, "the token's signature is wrong; sign it with HS256 and the API key");
    json_auto_t *header = decode_json(parts[0]);
    if (g_strcmp0(json_string_value(json_object_get(header, "alg")), "HS256") != 0)
        return refuse(error, "the token's algorithm must be HS256");
    json_auto_t *claims = decode_json(parts[1]);
    token->fingerprint = g_str_hash(parts[2]);
    return read_claims(claims, now, token, error);
}
