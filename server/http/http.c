#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "server/http/exchange.h"
#include "server/http/limits.h"

enum { SPARE_DESCRIPTORS = 256 }; // for the database, temporary files and lingering sockets

static void peer_arrive(Loop *loop, Peer *peer) {
    const Settings *settings = loop->http->app->settings;
    peer->surplus = ++loop->http->app->connections > settings->max_connections;
    peer->deadline = g_get_monotonic_time() +
                     (peer->surplus ? SURPLUS_SECONDS : settings->idle_seconds) * SECOND;
    peer->link.data = peer;
    pthread_mutex_lock(&loop->lock);
    g_queue_push_tail_link(&loop->peers, &peer->link);
    pthread_mutex_unlock(&loop->lock);
}

static void peer_leave(Loop *loop, Peer *peer) {
    pthread_mutex_lock(&loop->lock);
    g_queue_unlink(&loop->peers, &peer->link);
    pthread_mutex_unlock(&loop->lock);
    loop->http->app->connections--;
    if (peer->still_sending)
        listener_linger(loop->http->listener, peer->socket);
}

static void on_connection(void *loop, struct MHD_Connection *connection, void **state,
                          enum MHD_ConnectionNotificationCode event) {
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        peer_leave(loop, *state);
        g_free(*state);
        return;
    }
    Peer *peer = *state = g_new0(Peer, 1);
    peer->socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    peer_arrive(loop, peer);
}

// A connection stays with its loop, so taking turns spreads a client's pool evenly.
static void on_accepted(void *context, int socket, const struct sockaddr *address,
                        socklen_t length) {
    Http *http = context;
    if (http->app->connections >= http->app->settings->max_connections + SURPLUS_CONNECTIONS)
        close(socket);
    else
        MHD_add_connection(http->loops[http->turn++ % http->n_loops]->daemon, socket, address,
                           length);
}

// libmicrohttpd times out silence only. This also ends a client that sends a byte now and then.
static void cut_off(Http *http, int64_t deadline) {
    for (size_t i = 0; i < http->n_loops; i++) {
        Loop *loop = http->loops[i];
        pthread_mutex_lock(&loop->lock);
        for (GList *link = loop->peers.head; link; link = link->next) {
            Peer *peer = link->data;
            if (peer->deadline <= deadline)
                shutdown(peer->socket, SHUT_RDWR);
        }
        pthread_mutex_unlock(&loop->lock);
    }
}

static void on_tick(void *http) {
    cut_off(http, g_get_monotonic_time());
}

// Decoding comes after the path is split, so that an id may hold a slash.
static size_t keep_escaped(void *context G_GNUC_UNUSED,
                           struct MHD_Connection *connection G_GNUC_UNUSED, char *text) {
    return strlen(text);
}

static Loop *loop_start(Http *http) {
    const Settings *settings = http->app->settings;
    Loop *loop = g_aligned_alloc0(1, sizeof *loop, alignof(Loop));
    loop->http = http;
    workspace_init(&loop->workspace, http->app->metrics);
    pthread_mutex_init(&loop->lock, NULL);
    // clang-format off
    loop->daemon = MHD_start_daemon(
        MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME |
            MHD_USE_TURBO | MHD_USE_SUPPRESS_DATE_NO_CLOCK,
        0, NULL, NULL, exchange_advance, loop,
        MHD_OPTION_NOTIFY_COMPLETED, exchange_end, loop,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, loop,
        MHD_OPTION_UNESCAPE_CALLBACK, keep_escaped, NULL,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)settings->max_connections + SURPLUS_CONNECTIONS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_BUFFER_BYTES,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)settings->idle_seconds,
        MHD_OPTION_END);
    // clang-format on
    if (!loop->daemon)
        g_error("cannot start a serving thread");
    return loop;
}

static void loop_stop(Loop *loop) {
    MHD_stop_daemon(loop->daemon);
    pthread_mutex_destroy(&loop->lock);
    workspace_clear(&loop->workspace);
    g_aligned_free(loop);
}

static bool allow_descriptors(int64_t connections, Error *error) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    rlim_t needed = (rlim_t)connections + SURPLUS_CONNECTIONS + SPARE_DESCRIPTORS;
    return needed <= limit.rlim_max ||
           error_set(error, ERROR_INVALID,
                     "--max-connections needs %ju open files and the system allows %ju; lower it, "
                     "or raise `ulimit -n`",
                     (uintmax_t)needed, (uintmax_t)limit.rlim_max);
}

Http *http_start(App *app, const Route *const *routes, Error *error) {
    if (!allow_descriptors(app->settings->max_connections, error))
        return NULL;
    Listener *listener = listener_bind(app->settings->listen, error);
    if (!listener)
        return NULL;
    app->url = listener_url(listener);

    Http *http = g_new0(Http, 1);
    http->app = app;
    http->routes = routes;
    while (routes[http->n_routes])
        http->n_routes++;
    http->listener = listener;
    http->rate_limit = rate_limit_new(app->settings->token_rate);
    for (Lane lane = LANE_QUICK + 1; lane < LANE_COUNT; lane++)
        http->crews[lane] = crew_start(http, lane);
    http->n_loops = (size_t)app->settings->threads;
    http->loops = g_new(Loop *, http->n_loops);
    for (size_t i = 0; i < http->n_loops; i++)
        http->loops[i] = loop_start(http);
    listener_start(listener, (ListenerHooks){on_accepted, on_tick, http});
    return http;
}

// The first pause lets the loops read requests that have only just arrived.
static void await_quiet(const Http *http, int64_t deadline) {
    size_t exchanges;
    do {
        g_usleep(SECOND / 100);
        exchanges = 0;
        for (size_t i = 0; i < http->n_loops; i++)
            exchanges += http->loops[i]->exchanges;
    } while (exchanges && g_get_monotonic_time() < deadline);
}

void http_stop(Http *http) {
    http->draining = true;
    listener_stop(http->listener);
    await_quiet(http, g_get_monotonic_time() + GRACE_SECONDS * SECOND);

    // A daemon must not stop with a connection suspended. From here on none is admitted, so none
    // suspends, and those that are suspended come back as their handlers give up.
    http->app->stopping = true;
    cut_off(http, NO_DEADLINE);
    await_quiet(http, NO_DEADLINE);

    for (Lane lane = LANE_QUICK + 1; lane < LANE_COUNT; lane++)
        crew_stop(http->crews[lane]);
    for (size_t i = 0; i < http->n_loops; i++)
        loop_stop(http->loops[i]);
    listener_free(http->listener);
    g_free(http->loops);
    g_free(http->rate_limit);
    g_free(http);
}
