// Orders pile up while one group's commit waits for the disk, and then form the next group. So a
// lone write waits for nobody, and many share one sync.
//
// `lock` guards the queues and the flags beside them. All below them belongs to the thread.
#include "storage/database/writer.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { LARGEST_GROUP = 512, STEPS_BETWEEN_YIELDS = 1000 };
#define TICK SECOND

struct Writer {
    pthread_mutex_t lock;
    pthread_cond_t work_came, import_ended;
    GQueue queue;  // of Order
    GQueue parked; // those that yield to the import
    bool importing, stopping;
    _Atomic uint64_t commits, failed_commits;

    pthread_t thread;
    Primary *primary;
    Replay *replay;
    Session session;
    int64_t changes_before; // SQLite's count when the transaction began
    int64_t start_token;    // this start's, until it is recorded; then 0
    bool replicated;
    bool log_is_tainted; // it may hold erased data
    bool unsure;         // a commit reported failure, yet may have happened
    bool beat_failed;
};

// ---- One transaction

// Rides on the first commit that succeeds, so that a server starts and serves on a full disk.
static bool record_start(Writer *writer, Error *error) {
    Session *session = &writer->session;
    if (!session_sweep(session, error) ||
        !session_run(session, "UPDATE state SET event_types = ?1 WHERE event_types != ?1",
                     SQL_ARGS(SQL_TEXT(writer->replay->types_text)), error))
        return false;
    // With other event types, the same events are other data to learn from.
    session->draft->data_changed =
        sqlite3_changes(session->db) && session->draft->view.counts.events;
    return session_run(session, "INSERT INTO starts VALUES (?, ?)",
                       SQL_ARGS(SQL_INT(session_number(session, 1)), SQL_INT(writer->start_token)),
                       error);
}

static bool begin(Writer *writer, Error *error) {
    Session *session = &writer->session;
    Live *live = writer->replay->live;
    if (!session_run(session, "BEGIN IMMEDIATE", NULL, error) ||
        (writer->unsure && !replay_catch_up(writer->replay, session->db, error)))
        return false;
    writer->unsure = false;
    writer->changes_before = sqlite3_total_changes64(session->db);
    draft_begin(session->draft, live, live_current(live));
    for (NameKind kind = 0; kind < NAME_KINDS; kind++)
        session->saved[kind] = session->draft->view.names[kind].count;
    session->now = g_get_real_time();
    session->erased = false;
    return !writer->start_token || record_start(writer, error);
}

static void roll_back(Writer *writer) {
    if (!sqlite3_get_autocommit(writer->session.db))
        sqlite3_exec(writer->session.db, "ROLLBACK", NULL, NULL, NULL);
    draft_discard(writer->session.draft);
}

static void clean_log(Writer *writer) {
    if (writer->log_is_tainted && !writer->replicated)
        writer->log_is_tainted = !primary_empty_log(writer->primary);
}

static bool commit(Writer *writer, Error *error) {
    Session *session = &writer->session;
    if (sqlite3_total_changes64(session->db) == writer->changes_before) {
        draft_discard(session->draft);
        return session_run(session, "COMMIT", NULL, error);
    }
    Counts *counts = &session->draft->view.counts;
    uint64_t sequence = session_number(session, 1);
    if (session->draft->data_changed)
        counts->data_sequence = sequence;
    if (!session_run(
            session,
            "UPDATE state SET sequence = ?, data_sequence = ?, heartbeat = ?, has_catalogue = ?",
            SQL_ARGS(SQL_INT(sequence), SQL_INT(counts->data_sequence), SQL_INT(session->now),
                     SQL_INT(counts->has_catalogue)),
            error))
        return false;
    writer->log_is_tainted |= session->erased;
    if (!session_run(session, "COMMIT", NULL, error)) {
        writer->unsure = true;
        return false;
    }
    draft_publish(session->draft, writer->replay->live);
    if (writer->start_token)
        writer->replay->token = writer->start_token;
    writer->start_token = 0;
    writer->commits++;
    if (session->erased)
        clean_log(writer);
    return true;
}

// ---- One group

static void finish(Order **orders, size_t count, const Error *failure) {
    for (size_t i = 0; i < count; i++) {
        if (failure)
            *orders[i]->error = *failure;
        else
            orders[i]->error->kind = ERROR_NONE;
        orders[i]->done(orders[i]->context);
        g_free(orders[i]);
    }
}

static bool is_storage_failure(const Error *error) {
    return error->kind == ERROR_NO_SPACE || error->kind == ERROR_DAMAGED ||
           error->kind == ERROR_FAILED || error->kind == ERROR_BUSY;
}

// Finishes some of the orders, from the first on, and returns how many. One that fails may have
// left half a change, so the transaction is undone, and those before it get one without it.
static size_t run_some(Writer *writer, Order **orders, size_t count) {
    Session *session = &writer->session;
    Error error;
    size_t applied = 0;
    bool began = begin(writer, &error);
    while (began && applied < count &&
           orders[applied]->apply(session, orders[applied]->context, &error) &&
           session_flush(session, &error))
        applied++;
    if (applied == count && commit(writer, &error)) {
        finish(orders, count, NULL);
        return count;
    }
    roll_back(writer);
    if (is_storage_failure(&error)) {
        writer->failed_commits++;
        finish(orders, count, &error);
        return count;
    }
    if (applied > 0)
        return run_some(writer, orders, applied);
    finish(orders, 1, &error);
    return 1;
}

// ---- The thread

// Waits until there are orders or the deadline has passed. Returns false once it is time to stop.
static bool take_group(Writer *writer, Time deadline, Order **orders, size_t *count) {
    struct timespec until = {deadline / SECOND, deadline % SECOND * 1000};
    pthread_mutex_lock(&writer->lock);
    if (!writer->queue.length && !writer->stopping)
        pthread_cond_clockwait(&writer->work_came, &writer->lock, CLOCK_MONOTONIC, &until);
    bool going = writer->queue.length || !writer->stopping;
    *count = 0;
    for (Order *next; *count < LARGEST_GROUP && (next = g_queue_peek_head(&writer->queue));) {
        if (*count && (next->alone || orders[0]->alone))
            break;
        g_queue_pop_head(&writer->queue);
        if (next->yields && writer->importing)
            g_queue_push_tail(&writer->parked, next);
        else
            orders[(*count)++] = next;
    }
    pthread_mutex_unlock(&writer->lock);
    return going;
}

static void tick(Writer *writer) {
    live_reclaim(writer->replay->live);
    clean_log(writer);
    if (!writer->replicated)
        return;
    Error error;
    bool failed = !session_run(&writer->session, "UPDATE state SET heartbeat = ?",
                               SQL_ARGS(SQL_INT(g_get_real_time())), &error);
    if (failed && !writer->beat_failed)
        g_warning("cannot write the heartbeat for replicas: %s", error.message);
    writer->beat_failed = failed;
}

static int give_way(G_GNUC_UNUSED void *context) {
    sched_yield();
    return 0;
}

static void *run(void *context) {
    Writer *writer = context;
    Time next_tick = g_get_monotonic_time();
    Order *orders[LARGEST_GROUP];
    for (size_t count; take_group(writer, next_tick, orders, &count);) {
        // What runs alone is a slice of an import or a model. This thread has the priority of a
        // request, so it offers its core to any that waits.
        sqlite3_progress_handler(writer->session.db, STEPS_BETWEEN_YIELDS,
                                 count && orders[0]->alone ? give_way : NULL, NULL);
        for (size_t finished = 0; finished < count;)
            finished += run_some(writer, orders + finished, count - finished);
        if (g_get_monotonic_time() >= next_tick) {
            tick(writer);
            next_tick = g_get_monotonic_time() + TICK;
        }
    }
    return NULL;
}

// ---- For other threads

static bool enqueue(Writer *writer, Order order, bool bounded) {
    pthread_mutex_lock(&writer->lock);
    // Parked orders do not count against those that would pass them.
    guint waiting = writer->queue.length + (order.yields ? writer->parked.length : 0);
    bool accepted = !bounded || waiting < MAX_QUEUED_WRITES;
    if (accepted)
        g_queue_push_tail(&writer->queue, g_memdup2(&order, sizeof order));
    pthread_mutex_unlock(&writer->lock);
    pthread_cond_signal(&writer->work_came);
    return accepted ||
           error_set(order.error, ERROR_BUSY, "%d writes are waiting already; try again shortly",
                     MAX_QUEUED_WRITES);
}

bool writer_submit(Writer *writer, Order order) {
    return enqueue(writer, order, true);
}

typedef struct {
    Order order;
    sem_t finished;
} Waiting;

static bool apply_for_waiter(Session *session, void *context, Error *error) {
    const Order *order = &((Waiting *)context)->order;
    return !order->apply || order->apply(session, order->context, error);
}

static void wake_waiter(void *context) {
    sem_post(&((Waiting *)context)->finished);
}

bool writer_wait(Writer *writer, Order order) {
    Waiting waiting = {.order = order};
    sem_init(&waiting.finished, false, 0);
    order.apply = apply_for_waiter;
    order.done = wake_waiter;
    order.context = &waiting;
    enqueue(writer, order, false);
    while (sem_wait(&waiting.finished) != 0) // a signal
        continue;
    sem_destroy(&waiting.finished);
    return order.error->kind == ERROR_NONE;
}

// Returns once all that was queued has run or been parked.
static bool drain(Writer *writer, Error *error) {
    return writer_wait(writer, (Order){.error = error});
}

bool writer_begin_import(Writer *writer, Error *error) {
    pthread_mutex_lock(&writer->lock);
    while (writer->importing)
        pthread_cond_wait(&writer->import_ended, &writer->lock);
    writer->importing = true;
    pthread_mutex_unlock(&writer->lock);
    return drain(writer, error);
}

void writer_end_import(Writer *writer) {
    pthread_mutex_lock(&writer->lock);
    writer->importing = false;
    // Let through for good, so that one import after another cannot starve them.
    for (Order *order; (order = g_queue_pop_tail(&writer->parked));) {
        order->yields = false;
        g_queue_push_head(&writer->queue, order);
    }
    pthread_cond_signal(&writer->work_came);
    pthread_cond_signal(&writer->import_ended);
    pthread_mutex_unlock(&writer->lock);
}

StoreFigures writer_figures(Writer *writer) {
    pthread_mutex_lock(&writer->lock);
    uint64_t queued = writer->queue.length + writer->parked.length;
    pthread_mutex_unlock(&writer->lock);
    return (StoreFigures){queued, writer->commits, writer->failed_commits};
}

static void finalize(void *statement) {
    sqlite3_finalize(statement);
}

Writer *writer_start(Primary *primary, Replay *replay, bool replicated) {
    Writer *writer = g_new(Writer, 1);
    *writer = (Writer){.lock = PTHREAD_MUTEX_INITIALIZER,
                       .work_came = PTHREAD_COND_INITIALIZER,
                       .import_ended = PTHREAD_COND_INITIALIZER,
                       .primary = primary,
                       .replay = replay,
                       .session = {.db = primary->db, .draft = replay->draft},
                       .replicated = replicated,
                       // The last process may have died between an erasure and its checkpoint.
                       .log_is_tainted = live_current(replay->live)->counts.erasures > 0};
    writer->session.statements = g_hash_table_new_full(NULL, NULL, NULL, finalize);
    arc4random_buf(&writer->start_token, sizeof writer->start_token);
    writer->start_token |= 1;
    pthread_create(&writer->thread, NULL, run, writer);
    pthread_setname_np(writer->thread, "writer");

    Error error;
    if (!drain(writer, &error))
        g_warning("reads are served, but writes fail for now: %s", error.message);
    return writer;
}

void writer_stop(Writer *writer) {
    pthread_mutex_lock(&writer->lock);
    writer->stopping = true;
    pthread_cond_signal(&writer->work_came);
    pthread_mutex_unlock(&writer->lock);
    pthread_join(writer->thread, NULL);
    clean_log(writer);
    g_hash_table_unref(writer->session.statements);
    g_free(writer);
}
