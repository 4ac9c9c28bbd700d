// The input is a token's header, a line break, and its claims. It is tried bare, signed as it is,
// and encoded and signed, which takes it past the signature to the parser.
#include "server/auth/token.h"

#include "core/data/input.h"
#include "server/json/fields.h"
#include "tests/fuzz/target.h"

static const char KEY[] = "a key that no input holds";
static const Time NOW = 1700000000 * SECOND;

static char *encode(const void *bytes, size_t size) {
    char *text = g_base64_encode(bytes, size);
    return g_strdelimit(g_strdelimit(g_strdelimit(text, "+", '-'), "/", '_'), "=", '\0');
}

static bool is_accepted(const char *text, const char *key) {
    Token token;
    Error error;
    if (!token_verify(text, NAMES(key), NOW, &token, &error)) {
        g_assert(error.kind == ERROR_UNAUTHENTICATED && g_utf8_validate(error.message, -1, NULL));
        return false;
    }
    must(!token.user || name_check("user", token.user, &error), &error);
    g_free(token.user);
    return true;
}

static void try_signed(const char *header, const char *claims) {
    g_autofree char *message = g_strconcat(header, ".", claims, NULL);
    g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA256, (const guchar *)KEY, strlen(KEY));
    g_hmac_update(hmac, (const guchar *)message, -1);
    guchar digest[32];
    g_hmac_get_digest(hmac, digest, &(gsize){sizeof digest});
    g_autofree char *seal = encode(digest, sizeof digest);
    g_autofree char *text = g_strconcat(message, ".", seal, NULL);
    if (is_accepted(text, KEY))
        g_assert(!is_accepted(text, "another key"));
}

void fuzz_token(Site *site G_GNUC_UNUSED, Input input) {
    g_assert(!is_accepted(input.bytes, KEY));
    const char *header = input_take_line(&input);
    try_signed(header, input.bytes);
    g_autofree char *first = encode(header, strlen(header));
    g_autofree char *second = encode(input.bytes, input.size);
    try_signed(first, second);
}
