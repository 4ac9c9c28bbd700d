#include "server/http/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "core/base/types.h"

enum { MAX_LINGERING = 64, LINGER_SECONDS = 5, TICK_MILLISECONDS = 250, STOP = -1 };
enum { LISTENING, MAILBOX, FIRST_LINGERING }; // positions in `watched`

struct Listener {
    ListenerHooks hooks;
    pthread_t thread;
    int post; // the mailbox's writing end: sockets to linger on, or STOP
    struct pollfd watched[FIRST_LINGERING + MAX_LINGERING];
    int64_t deadlines[FIRST_LINGERING + MAX_LINGERING];
    size_t n_watched;
};

static struct addrinfo *resolve(const char *address, Error *error) {
    const char *colon = strrchr(address, ':');
    if (!colon || colon == address ||
        !g_ascii_string_to_unsigned(colon + 1, 10, 0, UINT16_MAX, NULL, NULL)) {
        error_set(error, ERROR_INVALID,
                  "cannot listen on '%s': give HOST:PORT, such as 127.0.0.1:8080 or [::]:8080",
                  address);
        return NULL;
    }
    g_autofree char *host = g_strndup(address, (gsize)(colon - address));
    g_strstrip(g_strdelimit(host, "[]", ' '));
    struct addrinfo *found = NULL;
    int fault =
        getaddrinfo(host, colon + 1, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (fault)
        error_set(error, ERROR_INVALID, "cannot listen on %s: %s", address, gai_strerror(fault));
    return found;
}

Listener *listener_bind(const char *address, Error *error) {
    struct addrinfo *found = resolve(address, error);
    if (!found)
        return NULL;
    int mailbox[2];
    int listening = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    bool bound = listening >= 0 &&
                 setsockopt(listening, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
                 bind(listening, found->ai_addr, found->ai_addrlen) == 0 &&
                 listen(listening, SOMAXCONN) == 0 && pipe2(mailbox, O_NONBLOCK | O_CLOEXEC) == 0;
    if (!bound) {
        error_set(error, ERROR_FAILED, "cannot listen on %s: %s; choose another with --listen",
                  address, g_strerror(errno));
        close(listening);
    }
    freeaddrinfo(found);
    if (!bound)
        return NULL;

    Listener *listener = g_new0(Listener, 1);
    listener->post = mailbox[1];
    listener->watched[LISTENING] = (struct pollfd){.fd = listening, .events = POLLIN};
    listener->watched[MAILBOX] = (struct pollfd){.fd = mailbox[0], .events = POLLIN};
    listener->n_watched = FIRST_LINGERING;
    return listener;
}

char *listener_url(const Listener *listener) {
    struct sockaddr_storage address = {0};
    socklen_t length = sizeof address;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getsockname(listener->watched[LISTENING].fd, (struct sockaddr *)&address, &length);
    getnameinfo((struct sockaddr *)&address, length, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    return g_strdup_printf(address.ss_family == AF_INET6 ? "http://[%s]:%s" : "http://%s:%s", host,
                           port);
}

static void accept_waiting(Listener *listener) {
    for (int i = 0; i < SOMAXCONN; i++) {
        struct sockaddr_storage address;
        socklen_t length = sizeof address;
        int socket = accept4(listener->watched[LISTENING].fd, (struct sockaddr *)&address, &length,
                             SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (socket < 0) {
            if (errno != EAGAIN)
                g_usleep(SECOND / 100); // short of descriptors or memory, so poll would spin
            return;
        }
        listener->hooks.accepted(listener->hooks.context, socket, (struct sockaddr *)&address,
                                 length);
    }
}

// False once told to stop.
static bool read_mailbox(Listener *listener, int64_t now) {
    int socket;
    while (read(listener->watched[MAILBOX].fd, &socket, sizeof socket) == sizeof socket) {
        if (socket == STOP)
            return false;
        if (listener->n_watched == G_N_ELEMENTS(listener->watched)) {
            close(socket);
            continue;
        }
        listener->deadlines[listener->n_watched] = now + LINGER_SECONDS * SECOND;
        listener->watched[listener->n_watched++] = (struct pollfd){.fd = socket, .events = POLLIN};
    }
    return true;
}

static void drain_lingering(Listener *listener, int64_t now) {
    char waste[64 * 1024];
    for (size_t i = listener->n_watched - 1; i >= FIRST_LINGERING; i--) {
        struct pollfd *entry = &listener->watched[i];
        bool ended = entry->revents && read(entry->fd, waste, sizeof waste) <= 0;
        if (ended || now > listener->deadlines[i]) {
            close(entry->fd);
            *entry = listener->watched[--listener->n_watched];
            listener->deadlines[i] = listener->deadlines[listener->n_watched];
        }
    }
}

static void *listen_until_stopped(void *context) {
    Listener *listener = context;
    int64_t next_tick = 0;
    for (bool running = true; running;) {
        poll(listener->watched, listener->n_watched, TICK_MILLISECONDS);
        int64_t now = g_get_monotonic_time();
        running = read_mailbox(listener, now);
        accept_waiting(listener);
        drain_lingering(listener, now);
        if (now >= next_tick) {
            listener->hooks.tick(listener->hooks.context);
            next_tick = now + TICK_MILLISECONDS * SECOND / 1000;
        }
    }
    return NULL;
}

void listener_start(Listener *listener, ListenerHooks hooks) {
    listener->hooks = hooks;
    if (pthread_create(&listener->thread, NULL, listen_until_stopped, listener) != 0)
        g_error("cannot start the listening thread");
}

static bool post(Listener *listener, int message) {
    return write(listener->post, &message, sizeof message) == sizeof message;
}

void listener_stop(Listener *listener) {
    while (!post(listener, STOP))
        g_usleep(SECOND / 100);
    pthread_join(listener->thread, NULL);
    close(listener->watched[LISTENING].fd);
    listener->watched[LISTENING].fd = -1;
}

void listener_free(Listener *listener) {
    read_mailbox(listener, 0);
    for (size_t i = 0; i < listener->n_watched; i++)
        close(listener->watched[i].fd);
    close(listener->post);
    g_free(listener);
}

void listener_linger(Listener *listener, int socket) {
    shutdown(socket, SHUT_WR);
    int copy = fcntl(socket, F_DUPFD_CLOEXEC, 0);
    if (copy >= 0 && !post(listener, copy))
        close(copy);
}
