// A download that a bulk thread writes while a loop sends it. The writer lends its buffer and waits
// until the loop has copied it; a loop with nothing to send suspends the connection.
#include <errno.h>
#include <string.h>

#include "server/http/exchange.h"

enum { BLOCK_BYTES = 64 * 1024 };

typedef enum { STREAM_OPEN, STREAM_COMPLETE, STREAM_BROKEN } StreamState;

struct Stream {
    // The writer's alone.
    Exchange *exchange;
    const char *content_type;
    char *name;
    FILE *file;
    bool started, discarding;
    char buffer[BLOCK_BYTES];

    pthread_mutex_t lock; // guards the rest
    pthread_cond_t taken;
    const char *lent;
    size_t n_lent;
    StreamState state;
    bool starved; // the connection is suspended until there is news
    bool abandoned;
};

static ssize_t send_block(void *context, uint64_t position G_GNUC_UNUSED, char *out, size_t room) {
    Stream *stream = context;
    pthread_mutex_lock(&stream->lock);
    ssize_t result = (ssize_t)MIN(room, stream->n_lent);
    if (result > 0) {
        memcpy(out, stream->lent, (size_t)result);
        stream->lent += result;
        stream->n_lent -= (size_t)result;
        pthread_cond_signal(&stream->taken);
    } else if (stream->state == STREAM_OPEN) {
        if (!stream->starved)
            MHD_suspend_connection(stream->exchange->connection);
        stream->starved = true;
    } else {
        result = stream->state == STREAM_COMPLETE ? MHD_CONTENT_READER_END_OF_STREAM
                                                  : MHD_CONTENT_READER_END_WITH_ERROR;
    }
    pthread_mutex_unlock(&stream->lock);
    return result;
}

// With the lock held.
static void wake_loop(Stream *stream) {
    if (!stream->started) {
        stream->started = true;
        reply_download(stream->exchange, stream->content_type, stream->name,
                       MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES, send_block,
                                                         stream, NULL));
        exchange_hand_back(stream->exchange);
    } else if (stream->starved) {
        stream->starved = false;
        MHD_resume_connection(stream->exchange->connection);
    }
}

static ssize_t write_block(void *context, const char *bytes, size_t length) {
    Stream *stream = context;
    if (stream->discarding)
        return 0;
    pthread_mutex_lock(&stream->lock);
    stream->lent = bytes;
    stream->n_lent = length;
    wake_loop(stream);
    while (stream->n_lent > 0 && !stream->abandoned)
        pthread_cond_wait(&stream->taken, &stream->lock);
    bool sent = stream->n_lent == 0;
    pthread_mutex_unlock(&stream->lock);
    if (!sent)
        errno = EPIPE;
    return sent ? (ssize_t)length : 0;
}

FILE *reply_stream(Request *request, const char *content_type, const char *name) {
    Exchange *exchange = exchange_of(request);
    g_assert(exchange->route->lane == LANE_BULK);
    Stream *stream = exchange->stream = g_new0(Stream, 1);
    stream->exchange = exchange;
    stream->content_type = content_type;
    stream->name = g_strdup(name);
    pthread_mutex_init(&stream->lock, NULL);
    pthread_cond_init(&stream->taken, NULL);
    stream->file = fopencookie(stream, "w", (cookie_io_functions_t){.write = write_block});
    g_assert(stream->file);
    setvbuf(stream->file, stream->buffer, _IOFBF, sizeof stream->buffer);
    return stream->file;
}

bool stream_close(Stream *stream, const Error *error) {
    stream->discarding = error != NULL;
    fclose(stream->file);
    if (error && !stream->started)
        return false;
    pthread_mutex_lock(&stream->lock);
    stream->state = error ? STREAM_BROKEN : STREAM_COMPLETE;
    bool notable = error && !stream->abandoned;
    wake_loop(stream);
    pthread_mutex_unlock(&stream->lock);
    if (notable)
        log_failure(stream->exchange, error);
    return true;
}

void stream_abandon(Stream *stream) {
    pthread_mutex_lock(&stream->lock);
    stream->abandoned = true;
    stream->starved = false;
    pthread_cond_signal(&stream->taken);
    pthread_mutex_unlock(&stream->lock);
}

void stream_free(Stream *stream) {
    pthread_cond_destroy(&stream->taken);
    pthread_mutex_destroy(&stream->lock);
    g_free(stream->name);
    g_free(stream);
}
