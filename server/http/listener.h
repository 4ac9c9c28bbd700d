// The listening socket, and the thread that accepts from it.
#pragma once

#include <sys/socket.h>

#include "core/base/error.h"

typedef struct Listener Listener;

// Both run on the listener's thread.
typedef struct {
    void (*accepted)(void *context, int socket, const struct sockaddr *address, socklen_t length);
    void (*tick)(void *context); // a few times a second
    void *context;
} ListenerHooks;

// `address` is HOST:PORT. Port 0 takes any free one.
Listener *listener_bind(const char *address, Error *error);
char *listener_url(const Listener *listener); // the caller frees it
void listener_start(Listener *listener, ListenerHooks hooks);

// Accepts those who are already waiting, and closes the socket.
void listener_stop(Listener *listener);
void listener_free(Listener *listener);

// Closing a socket that holds unread bytes resets it, and the client may lose its reply. This keeps
// a duplicate open for a few seconds, and discards what comes. Any thread may call it.
void listener_linger(Listener *listener, int socket);
