// The jobs' records, in memory and on disk. Every function suits any thread, and each record that
// one returns is the caller's own copy.
#pragma once

#include <jansson.h>

#include "core/learn/watch.h"
#include "server/app.h"

typedef struct Queue Queue;

enum { MAX_QUEUED_JOBS = 16 };

// Jobs that were running when the process died are queued again, twice at most.
Queue *queue_open(Store *store, Error *error);
void queue_free(Queue *queue);

// A request equal to a queued one gets that job back.
json_t *queue_add(Queue *queue, const char *kind, const json_t *request, bool scheduled,
                  Error *error);

// Marks the oldest queued job as running and returns it; NULL when there is none.
json_t *queue_take(Queue *queue);

void queue_report(Queue *queue, json_int_t id, const Progress *progress);

// Moves a job from the state `from` to `to`, with these fields added. False when it was in another.
// Should the disk refuse, the change holds in memory and queue_take saves it later.
bool queue_move(Queue *queue, json_int_t id, const char *from, const char *to, json_t *fields);

json_t *queue_find(Queue *queue, json_int_t id, Error *error);
json_t *queue_list(Queue *queue); // newest first, without learning curves

void queue_write_metrics(Queue *queue, GString *text);
