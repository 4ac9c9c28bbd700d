// Runs the server, for `kgrec serve` and for commands that serve data of their own.
#pragma once

#include "server/app.h"
#include "server/commands/command.h"

// Both may be NULL. They run on the calling thread.
typedef struct {
    // The store, the versions and the worker are open, and /ready still fails.
    bool (*prepare)(App *app, void *context, Error *error);
    // Requests are being answered at app->url.
    void (*announce)(App *app, void *context);
    void *context;
} ServeHooks;

// Returns after SIGTERM or SIGINT, with everything closed.
bool serve(const Settings *settings, ServeHooks hooks, Error *error);
