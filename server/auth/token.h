// Browser tokens: JSON Web Tokens signed with HS256 and the API key.
#pragma once

#include "core/base/error.h"
#include "core/base/types.h"

typedef struct {
    char *user;           // NULL when it has no subject; the caller frees it
    uint32_t fingerprint; // tells tokens apart, and cannot be chosen without the key
} Token;

// `user` may be NULL. The caller frees the result.
char *token_sign(const char *key, const char *user, Time expires);

// Accepts a token signed with any of `keys`. Nothing in it is parsed before its signature holds.
bool token_verify(const char *text, const char *const *keys, Time now, Token *token, Error *error);
