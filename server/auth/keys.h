// The API key and the admin key. Each may be a comma-separated list, so that an old key and its
// successor both work for a while. Any thread may read them, with no lock.
#pragma once

#include "server/auth/caller.h"

typedef struct Keys Keys;

// A key comes from its variable, or else from the file at `path`, which is created with random keys
// when it is needed and absent.
Keys *keys_open(const char *path, Error *error);
void keys_free(Keys *keys);

// Reads the file again. After a failure the keys are as they were. For one thread at a time.
bool keys_reload(Keys *keys, Error *error);

// The keys of ROLE_API or ROLE_ADMIN, ending with NULL. The first API key signs tokens.
const char *const *keys_of(const Keys *keys, Role role);

// ROLE_NOBODY when `credential` is no key.
Role keys_role(const Keys *keys, const char *credential);

// The time that this takes depends on the two lengths alone.
bool secret_equals(const char *secret, const char *guess);
