// What a running server is made of. A handler reaches it through its request.
#pragma once

#include <stdatomic.h>

#include "core/base/types.h"
#include "server/auth/keys.h"
#include "server/settings.h"

typedef struct Store Store;
typedef struct Versions Versions;
typedef struct Worker Worker;
typedef struct Metrics Metrics;
typedef struct ImportBoard ImportBoard;

typedef struct {
    const Settings *settings;
    char *url; // where it listens, such as "http://127.0.0.1:8080"
    Time started;
    Metrics *metrics;
    _Atomic int64_t connections;
    atomic_int background; // jobs and bulk requests that are running; see priority.h

    // The server listens while it loads. Until `loaded`, only routes open to ROLE_NOBODY run, and
    // they must leave the fields below alone.
    atomic_bool loaded;
    Keys *keys;
    Store *store;
    Versions *versions;
    ImportBoard *imports;
    Worker *worker; // NULL on a replica

    atomic_bool stopping; // long handlers should give up, with ERROR_BUSY
} App;
