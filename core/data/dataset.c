#include "core/data/dataset.h"

#include <math.h>

// What a like still counts for in popularity, however old it is.
static const double OLD_SHARE = 0.1;

static Dataset *allocate(uint32_t n_users, uint32_t n_items, size_t n_likes, bool timed) {
    Dataset *data = g_new0(Dataset, 1);
    data->n_users = n_users;
    data->n_items = n_items;
    data->likes = (Rows){n_users, g_new0(uint32_t, (size_t)n_users + 1), g_new(Id, n_likes + 1)};
    data->weights = g_new(float, n_likes + 1);
    data->times = timed ? g_new(Time, n_likes + 1) : NULL;
    return data;
}

// The earliest time, or NO_TIME unless most likes have one.
static Time earliest_time(const Like *likes, size_t count) {
    Time earliest = INT64_MAX;
    size_t timed = 0;
    for (size_t i = 0; i < count; i++) {
        if (likes[i].time != NO_TIME) {
            earliest = MIN(earliest, likes[i].time);
            timed++;
        }
    }
    return 2 * timed > count ? earliest : NO_TIME;
}

static gint compare_times(gconstpointer left, gconstpointer right, gpointer context) {
    const Like *likes = context;
    Time a = likes[*(const Id *)left].time, b = likes[*(const Id *)right].time;
    return (a > b) - (a < b);
}

// For each user, the places of their likes, oldest first. Equal times keep their order.
static Rows places_by_user(uint32_t n_users, const Like *likes, uint32_t count, bool timed) {
    Rows owners = {count, g_new(uint32_t, (size_t)count + 1), g_new(Id, (size_t)count + 1)};
    for (uint32_t i = 0; i <= count; i++)
        owners.start[i] = i;
    for (uint32_t i = 0; i < count; i++)
        owners.ids[i] = likes[i].user;
    Rows places = rows_transpose(&owners, n_users);
    rows_clear(&owners);
    for (Id user = 0; timed && user < n_users; user++)
        g_qsort_with_data(rows_at(&places, user), (gint)rows_length(&places, user), sizeof(Id),
                          compare_times, (gpointer)likes);
    return places;
}

Dataset *dataset_new(uint32_t n_users, uint32_t n_items, const Like *likes, size_t count,
                     Graph graph) {
    Time earliest = earliest_time(likes, count);
    Dataset *data = allocate(n_users, n_items, count, earliest != NO_TIME);
    Rows places = places_by_user(n_users, likes, (uint32_t)count, data->times != NULL);
    memcpy(data->likes.start, places.start, ((size_t)n_users + 1) * sizeof *places.start);
    for (size_t at = 0; at < count; at++) {
        const Like *like = &likes[places.ids[at]];
        data->likes.ids[at] = like->item;
        data->weights[at] = like->weight;
        if (data->times)
            data->times[at] = MAX(like->time, earliest);
    }
    rows_clear(&places);
    data->fans = rows_transpose(&data->likes, n_items);
    data->graph = graph;
    return data;
}

static void *copy_of(const void *values, size_t count, size_t size) {
    return g_memdup2(values, count * size);
}

static void copy_all_but_likes(Dataset *copy, const Dataset *data) {
    const Graph *graph = &data->graph;
    copy->graph = *graph;
    copy->graph.start = copy_of(graph->start, (size_t)graph->n_nodes + 1, sizeof(uint32_t));
    copy->graph.edges = copy_of(graph->edges, graph->start[graph->n_nodes] + 1, sizeof(Edge));
    copy->n_impressions = data->n_impressions;
    copy->impressions = copy_of(data->impressions, data->n_impressions, sizeof(Impression));
    copy->user_ids = copy_of(data->user_ids, data->n_users, sizeof(Id));
    copy->node_ids = copy_of(data->node_ids, graph->n_nodes, sizeof(Id));
    copy->relation_ids = copy_of(data->relation_ids, graph->n_relations, sizeof(Id));
    copy->recommendable = copy_of(data->recommendable, data->n_items, sizeof(bool));
}

Dataset *dataset_subset(const Dataset *data, const bool *keep) {
    uint32_t count = 0;
    for (uint32_t at = 0; at < rows_total(&data->likes); at++)
        count += keep[at];
    Dataset *subset = allocate(data->n_users, data->n_items, count, data->times != NULL);

    uint32_t kept = 0;
    for (Id user = 0; user < data->n_users; user++) {
        for (uint32_t at = data->likes.start[user]; at < data->likes.start[user + 1]; at++) {
            if (!keep[at])
                continue;
            if (data->times)
                subset->times[kept] = data->times[at];
            subset->weights[kept] = data->weights[at];
            subset->likes.ids[kept++] = data->likes.ids[at];
        }
        subset->likes.start[user + 1] = kept;
    }
    subset->fans = rows_transpose(&subset->likes, data->n_items);
    copy_all_but_likes(subset, data);
    return subset;
}

void dataset_free(Dataset *data) {
    if (!data)
        return;
    rows_clear(&data->likes);
    rows_clear(&data->fans);
    graph_clear(&data->graph);
    g_free(data->times);
    g_free(data->weights);
    g_free(data->impressions);
    g_free(data->user_ids);
    g_free(data->node_ids);
    g_free(data->relation_ids);
    g_free(data->recommendable);
    g_free(data);
}

Likes dataset_likes(const Dataset *data, Id user) {
    uint32_t start = data->likes.start[user];
    return (Likes){.count = rows_length(&data->likes, user),
                   .items = data->likes.ids + start,
                   .times = data->times ? data->times + start : NULL,
                   .weights = data->weights + start};
}

float *dataset_popularity(const Dataset *data) {
    float *popularity = g_new0(float, (size_t)data->n_items + 1);
    uint32_t count = rows_total(&data->likes);
    double half_life = 0;
    Time latest = NO_TIME;
    if (data->times && count) {
        double mean = 0;
        for (uint32_t at = 0; at < count; at++) {
            latest = MAX(latest, data->times[at]);
            mean += (double)data->times[at] / count;
        }
        half_life = MAX((double)latest - mean, (double)DAY) / 2;
    }
    // Summed in double: a float stops growing at 16 million.
    g_autofree double *sums = g_new0(double, (size_t)data->n_items + 1);
    for (uint32_t at = 0; at < count; at++) {
        double age = data->times ? (double)(latest - data->times[at]) / half_life : 0;
        sums[data->likes.ids[at]] += OLD_SHARE + (1 - OLD_SHARE) * exp2(-age);
    }
    for (Id item = 0; item < data->n_items; item++)
        popularity[item] = (float)sums[item];
    return popularity;
}
