#include "tests/unit/simulated.h"

#include "core/base/rng.h"

enum { GENRE, COLOUR, SEQUEL, N_RELATIONS };
enum { N_COLOURS = 5 };

static Graph simulate_graph(Simulation plan, Rng *rng) {
    if (plan.without_graph)
        return graph_new(plan.items, 0, NULL, 0);
    g_autofree Triple *triples = g_new(Triple, 3 * (size_t)plan.items);
    Id first_genre = plan.items, first_colour = first_genre + plan.groups;
    size_t count = 0;
    for (Id item = 0; item < plan.items; item++) {
        triples[count++] = (Triple){item, GENRE, first_genre + item % plan.groups};
        triples[count++] = (Triple){item, COLOUR, first_colour + rng_below(rng, N_COLOURS)};
        if (item % 3 == 0 && item + plan.groups < plan.items)
            triples[count++] = (Triple){item, SEQUEL, item + plan.groups};
    }
    return graph_new(first_colour + N_COLOURS, N_RELATIONS, triples, count);
}

static void add_showings(Dataset *data, const Like *likes, size_t count, Rng *rng) {
    data->impressions = g_new(Impression, 2 * count);
    for (const Like *like = likes; like < likes + count; like++) {
        Id other = rng_below(rng, data->n_items);
        data->impressions[data->n_impressions++] =
            (Impression){like->user, like->item, true, like->time};
        data->impressions[data->n_impressions++] =
            (Impression){like->user, other, false, like->time};
    }
}

Dataset *simulate(Simulation plan) {
    plan.groups = MAX(plan.groups, 1);
    Rng rng = rng_new(plan.seed, 0);
    g_autofree Like *likes = g_new(Like, (size_t)plan.users * plan.likes);
    g_autofree Id *choices = g_new(Id, plan.items);
    size_t count = 0;
    for (Id user = 0; user < plan.users; user++) {
        size_t n_choices = 0;
        for (Id item = user % plan.groups; item < plan.items; item += plan.groups)
            choices[n_choices++] = item;
        rng_shuffle(&rng, choices, n_choices);
        Time time = 20000 * DAY;
        for (size_t i = 0; i < MIN(plan.likes, n_choices); i++) {
            time += rng_below(&rng, 2) ? DAY / 8 : rng_below(&rng, 6) * DAY + SECOND;
            likes[count++] = (Like){user, choices[i], 1, plan.timed ? time : NO_TIME};
        }
    }
    Dataset *data = dataset_new(plan.users, plan.items, likes, count, simulate_graph(plan, &rng));
    if (plan.shown)
        add_showings(data, likes, count, &rng);
    return data;
}

bool simulated_likes(const Dataset *data, Id user, Id item) {
    for (uint32_t i = 0; i < rows_length(&data->likes, user); i++)
        if (rows_at(&data->likes, user)[i] == item)
            return true;
    return false;
}
