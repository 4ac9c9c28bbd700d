// The path sampler against a plain enumeration of every path.
#include "core/models/kprn/paths.h"

#include <math.h>

#include "core/data/dataset.h"
#include "tests/unit/near.h"
#include "tests/unit/simulated.h"
#include "tests/unit/unit.h"

enum { MOST = 64 };

static bool linked(const Dataset *data, Id from, Id to, Id link) {
    Id n_nodes = data->graph.n_nodes;
    if (link == LINK_LIKED_BY)
        return linked(data, to, from, LINK_LIKES);
    if (link == LINK_LIKES)
        return from >= n_nodes && simulated_likes(data, from - n_nodes, to);
    for (uint32_t e = 0; from < n_nodes && e < graph_degree(&data->graph, from); e++) {
        Edge edge = graph_edges(&data->graph, from)[e];
        if (edge.node == to && link == LINK_TRIPLE + 2U * edge.relation + edge.backward)
            return true;
    }
    return false;
}

// The count of all the ways to finish `path` at `item`.
static double enumerate(const Dataset *data, const Web *web, Path path, Id item) {
    Id last = path.vertices[path.length - 1];
    for (uint32_t i = 0; i + 1 < path.length; i++)
        if (path.vertices[i] == last)
            return 0;
    if (last == item)
        return path.length > 2;
    if (path.length >= MIN(web->path_nodes, MAX_PATH_NODES))
        return 0;
    double total = 0;
    Path longer = path;
    longer.length++;
    for (Id next = 0; next < web_user_vertex(web, NO_ID); next++) {
        longer.vertices[path.length] = next;
        for (Id link = LINK_LIKES; link < LINK_TRIPLE + 2 * data->graph.n_relations; link++)
            if (linked(data, last, next, link))
                total += enumerate(data, web, longer, item);
    }
    return path.length > 1 ? total * web->damping[last] : total;
}

static double sampled_count(const Dataset *data, const Web *web, Id user, Id item, int rounds) {
    g_auto(Arena) arena = {0};
    Rng rng = rng_new(user, item);
    double total = 0;
    for (int round = 0; round < rounds; round++) {
        Reach *reach = reach_new(web, user, dataset_likes(data, user), NO_ID, &rng, &arena);
        Path paths[MOST];
        size_t count = reach_sample(reach, item, MOST, paths, &rng, &arena);
        for (const Path *path = paths; path < paths + count; path++) {
            assert_in_range(path->length, 3, web->path_nodes);
            assert_int_equal(path->vertices[0], web_user_vertex(web, user));
            assert_int_equal(path->vertices[path->length - 1], item);
            assert_int_equal(path->links[path->length - 1], LINK_NONE);
            for (uint32_t i = 0; i + 1 < path->length; i++) {
                assert_true(linked(data, path->vertices[i], path->vertices[i + 1], path->links[i]));
                for (uint32_t j = i + 1; j < path->length; j++)
                    assert_int_not_equal(path->vertices[i], path->vertices[j]);
            }
            total += path->weight;
        }
        arena_reset(&arena);
    }
    return total / rounds;
}

static void paths_are_real_and_their_weights_count_all_paths(void **state) {
    (void)state;
    g_autoptr(Dataset) data = simulate((Simulation){.users = 9, .items = 12, .likes = 3});
    for (uint32_t nodes = 4; nodes <= MAX_PATH_NODES; nodes++) {
        Web web = web_new(data->likes, data->fans, data->graph, nodes, 0.5F * (float)(nodes - 4));
        for (Id item = 0; item < data->n_items; item++) {
            Id user = item % 3;
            Path start = {.length = 1, .vertices = {web_user_vertex(&web, user)}};
            double sources = rows_length(&data->likes, user) - simulated_likes(data, user, item);
            double exact = enumerate(data, &web, start, item) / sources;
            assert_near(sampled_count(data, &web, user, item, 100), exact, 0.02 * exact);
        }
        web_clear(&web);
    }
}

// Here the halves of both ends are far over their budgets.
static void thinning_keeps_the_count(void **state) {
    (void)state;
    g_autoptr(Dataset) data =
        simulate((Simulation){.users = 2000, .items = 80, .likes = 40, .without_graph = true});
    Web web = web_new(data->likes, data->fans, data->graph, 4, 0);
    Id item = 0;
    while (simulated_likes(data, 0, item))
        item++;
    Likes likes = dataset_likes(data, 0);
    double exact = 0;
    for (uint32_t f = 0; f < rows_length(&data->fans, item); f++)
        for (size_t i = 0; i < likes.count; i++)
            exact += simulated_likes(data, rows_at(&data->fans, item)[f], likes.items[i]);
    exact /= (double)likes.count;
    assert_near(sampled_count(data, &web, 0, item, 10), exact, 0.02 * exact);

    g_auto(Arena) arena = {0};
    Rng rng = rng_new(1, 0);
    float *counts = arena_new0(&arena, float, data->n_items);
    reach_spread(reach_new(&web, 0, likes, NO_ID, &rng, &arena), counts, &rng, &arena);
    assert_near(counts[item], exact, 0.05 * exact);
    web_clear(&web);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_are_real_and_their_weights_count_all_paths),
        cmocka_unit_test(thinning_keeps_the_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
