// The threads of one lane. `lock` guards the queue and `stopping`.
#include "server/http/exchange.h"

static const struct {
    size_t threads; // 0 for as many as there are loops
    size_t queue;
    Priority priority;
    const char *work;
} LANES[LANE_COUNT] = {
    [LANE_HEAVY] = {0, 256, PRIORITY_REQUEST, "heavy requests"},
    [LANE_WORKER] = {4, 256, PRIORITY_REQUEST, "requests of this kind"},
    [LANE_BULK] = {3, 8, PRIORITY_BACKGROUND, "imports, exports and backups"},
};

struct Crew {
    Lane lane;
    App *app;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    GQueue queue;
    bool stopping;
    size_t n_threads;
    pthread_t threads[];
};

void workspace_init(Workspace *workspace, Metrics *metrics) {
    *workspace = (Workspace){.rng = rng_new(g_random_int(), g_random_int()),
                             .counters = metrics_add_thread(metrics)};
}

void workspace_clear(Workspace *workspace) {
    arena_clear(&workspace->arena);
    memo_clear(&workspace->memo);
}

void workspace_rest(Workspace *workspace, const App *app) {
    if (app->background)
        rest_if_busy(&workspace->stint);
}

// NULL once the crew is stopping and nothing is left.
static Exchange *take(Crew *crew) {
    pthread_mutex_lock(&crew->lock);
    while (!crew->queue.head && !crew->stopping)
        pthread_cond_wait(&crew->changed, &crew->lock);
    Exchange *exchange = crew->queue.head ? g_queue_pop_head_link(&crew->queue)->data : NULL;
    pthread_mutex_unlock(&crew->lock);
    return exchange;
}

static void *work(void *context) {
    Crew *crew = context;
    lower_thread_priority(LANES[crew->lane].priority);
    Workspace workspace;
    workspace_init(&workspace, crew->app->metrics);
    for (Exchange *exchange; (exchange = take(crew));) {
        if (crew->lane == LANE_BULK)
            crew->app->background++;
        exchange_run(exchange, &workspace);
        exchange_release(exchange);
        if (crew->lane == LANE_BULK)
            crew->app->background--;
        if (crew->lane == LANE_HEAVY)
            workspace_rest(&workspace, crew->app);
        else
            arena_clear(&workspace.arena); // seldom used, so not worth keeping warm
    }
    workspace_clear(&workspace);
    return NULL;
}

Crew *crew_start(Http *http, Lane lane) {
    size_t count = LANES[lane].threads ? LANES[lane].threads : (size_t)http->app->settings->threads;
    Crew *crew = g_malloc0(sizeof *crew + count * sizeof *crew->threads);
    crew->lane = lane;
    crew->app = http->app;
    crew->n_threads = count;
    pthread_mutex_init(&crew->lock, NULL);
    pthread_cond_init(&crew->changed, NULL);
    for (size_t i = 0; i < count; i++)
        if (pthread_create(&crew->threads[i], NULL, work, crew) != 0)
            g_error("cannot start a worker thread");
    return crew;
}

void crew_stop(Crew *crew) {
    pthread_mutex_lock(&crew->lock);
    crew->stopping = true;
    pthread_cond_broadcast(&crew->changed);
    pthread_mutex_unlock(&crew->lock);
    for (size_t i = 0; i < crew->n_threads; i++)
        pthread_join(crew->threads[i], NULL);
    pthread_cond_destroy(&crew->changed);
    pthread_mutex_destroy(&crew->lock);
    g_free(crew);
}

bool crew_has_room(Crew *crew, Error *error) {
    pthread_mutex_lock(&crew->lock);
    size_t waiting = crew->queue.length;
    pthread_mutex_unlock(&crew->lock);
    return waiting < LANES[crew->lane].queue ||
           error_set(error, ERROR_BUSY, "%zu %s are waiting already; try again shortly", waiting,
                     LANES[crew->lane].work);
}

void crew_submit(Crew *crew, Exchange *exchange) {
    exchange->references++;
    exchange->link.data = exchange;
    pthread_mutex_lock(&crew->lock);
    g_queue_push_tail_link(&crew->queue, &exchange->link);
    pthread_cond_signal(&crew->changed);
    pthread_mutex_unlock(&crew->lock);
}
