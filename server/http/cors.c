// Lets pages of the allowed origins call the routes that a browser token may, and no others.
#include <string.h>

#include "server/http/exchange.h"
#include "server/http/match.h"

// The entry of --allow-origin that the request's origin meets, or NULL.
static const char *allowed_origin(const Exchange *exchange) {
    const char *origin = exchange_header(exchange, MHD_HTTP_HEADER_ORIGIN);
    for (char **allowed = exchange->request.app->settings->allow_origin; origin && *allowed;
         allowed++)
        if (strcmp(*allowed, "*") == 0 || g_ascii_strcasecmp(*allowed, origin) == 0)
            return **allowed == '*' ? *allowed : origin;
    return NULL;
}

static bool is_for_browsers(const Route *route) {
    return route && route->role <= ROLE_TOKEN;
}

bool cors_answer_preflight(Exchange *exchange, const char *path) {
    const char *method = exchange_header(exchange, "Access-Control-Request-Method");
    if (!method)
        return false;
    const char *origin = allowed_origin(exchange);
    const Route *const *routes = exchange->loop->http->routes;
    Segment unused[MAX_PATH_PARAMETERS];
    const Route *route = routes[match_route(routes, method, path, unused)];
    if (!origin || !is_for_browsers(route)) {
        reply_problem(exchange, MHD_HTTP_FORBIDDEN,
                      origin ? "pages of other origins may not call this route"
                             : "this origin is not allowed; add it with --allow-origin");
        return true;
    }
    Request *request = &exchange->request;
    reply_with(exchange, MHD_HTTP_NO_CONTENT, NULL,
               MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT));
    reply_header(request, "Access-Control-Allow-Origin", origin);
    reply_header(request, "Access-Control-Allow-Methods", route->method);
    reply_header(request, "Access-Control-Allow-Headers", "Authorization, Content-Type");
    reply_header(request, "Access-Control-Max-Age", "7200");
    reply_header(request, "Vary", "Origin");
    return true;
}

void cors_add_headers(Exchange *exchange) {
    Request *request = &exchange->request;
    if (!*request->app->settings->allow_origin || !is_for_browsers(exchange->route))
        return;
    reply_header(request, "Vary", "Origin");
    const char *origin = allowed_origin(exchange);
    if (origin) {
        reply_header(request, "Access-Control-Allow-Origin", origin);
        reply_header(request, "Access-Control-Expose-Headers", "Retry-After");
    }
}
