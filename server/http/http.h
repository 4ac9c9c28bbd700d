// The HTTP server. One thread accepts connections and deals them out evenly to `threads` loops,
// each a libmicrohttpd daemon of its own. Whatever may block runs on the lanes' threads.
#pragma once

#include "server/app.h"
#include "server/http/route.h"

typedef struct Http Http;

// Binds the address, sets app->url and starts answering. `routes` ends with NULL.
Http *http_start(App *app, const Route *const *routes, Error *error);

// Stops listening, gives the requests in flight GRACE_SECONDS to finish, then sets app->stopping
// and cuts the rest off. No handler runs once it has returned.
void http_stop(Http *http);
