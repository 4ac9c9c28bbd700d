// A viewer starts from one film and mostly watches what is close to it: films of about the same
// time that share its people, its series or its genres. A few viewers have a name and a fixed
// history, so that a person can judge what they are offered.
#include "server/demo/viewers.h"

#include <math.h>

#include "core/base/rng.h"

enum { N_VIEWERS = 600, FEWEST_FILMS = 8, MOST_FILMS = 24, N_FAVOURITES = 2, FAN_FILMS = 6 };
static const float ERA_YEARS = 20;      // films this far apart are half as close
static const float CURIOSITY = 0.0005F; // the closeness of films that share nothing

static const struct {
    const char *name;
    const char *films[FAN_FILMS];
} FANS[] = {
    {"sci-fi-fan", {"alien", "blade-runner", "the-terminator", "the-matrix", "arrival", "dune"}},
    {"crime-fan", {"the-godfather", "goodfellas", "heat", "pulp-fiction", "fargo", "se7en"}},
    {"animation-fan", {"toy-story", "finding-nemo", "up", "aladdin", "spirited-away", "shrek"}},
    {"romance-fan",
     {"notting-hill", "when-harry-met-sally", "before-sunrise", "amelie", "the-notebook",
      "pride-and-prejudice"}},
    {"classics-fan",
     {"casablanca", "vertigo", "double-indemnity", "some-like-it-hot", "citizen-kane",
      "roman-holiday"}},
};

typedef struct {
    const View *view;
    uint32_t n_films;
    float *closeness; // [n_films][n_films], in the order of the item log
    GString *csv;
    Time now;
} Simulation;

static float year_of(const View *view, Id film) {
    const Item *item = view_item(view, film);
    for (size_t i = 0; i < item->n_attributes; i++)
        if (item->attributes[i].name == view_find_relation(view, "year"))
            return (float)item->attributes[i].value.number;
    return 0;
}

// A rare thing in common, such as a director, counts for more than a common one, such as a genre.
static float closeness(const View *view, Id film, Id other) {
    float shared = 0;
    const Edge *edges;
    for (size_t run = 0, count; (count = view_edge_run(view, film, run, &edges)); run++)
        for (size_t i = 0; i < count; i++)
            if (view_has_edge(view, other, edges[i]))
                shared += 1 / log2f(8 + (float)view_degree(view, edges[i].node));
    if (shared == 0)
        return CURIOSITY;
    float eras = (year_of(view, film) - year_of(view, other)) / ERA_YEARS;
    return CURIOSITY + shared * shared / (1 + eras * eras);
}

// Draws a film in proportion to its appetite.
static uint32_t draw(const float *appetite, uint32_t n_films, Rng *rng) {
    float total = 0;
    for (uint32_t film = 0; film < n_films; film++)
        total += appetite[film];
    float left = total * rng_uniform(rng);
    uint32_t film = 0;
    while (film < n_films - 1 && (left -= appetite[film]) >= 0)
        film++;
    return film;
}

static void watch(Simulation *simulation, const char *viewer, const char *film, uint32_t days_ago) {
    g_string_append_printf(simulation->csv, "%s,%s,watch,%" G_GINT64_FORMAT "\n", viewer, film,
                           (simulation->now - days_ago * DAY) / SECOND);
}

static void simulate_viewer(Simulation *simulation, uint32_t number) {
    const View *view = simulation->view;
    uint32_t n_films = simulation->n_films;
    g_autofree char *name = g_strdup_printf("simulated-%u", number);
    g_autofree float *appetite = g_new0(float, n_films);
    g_autofree bool *watched = g_new0(bool, n_films);

    Rng rng = rng_new(1, number);
    uint32_t count = FEWEST_FILMS + rng_below(&rng, MOST_FILMS - FEWEST_FILMS + 1);
    uint32_t days_between = 1 + rng_below(&rng, 14);
    for (uint32_t step = 0; step < count; step++) {
        uint32_t film = step ? draw(appetite, n_films, &rng) : rng_below(&rng, n_films);
        watch(simulation, name, view_node_name(view, view_item_log(view, film)),
              (count - step) * days_between);
        watched[film] = true;
        appetite[film] = 0;
        for (uint32_t other = 0; step < N_FAVOURITES && other < n_films; other++)
            if (!watched[other])
                appetite[other] += simulation->closeness[(size_t)film * n_films + other];
    }
}

GString *simulate_viewers(const View *view, Time now) {
    uint32_t n_films = (uint32_t)view_item_log_length(view);
    g_autofree float *table = g_new(float, (size_t)n_films *n_films);
    for (size_t film = 0; film < n_films; film++)
        for (size_t other = 0; other < n_films; other++)
            table[film * n_films + other] =
                closeness(view, view_item_log(view, film), view_item_log(view, other));

    Simulation simulation = {view, n_films, table, g_string_new("user,item,type,time\n"), now};
    for (size_t fan = 0; fan < G_N_ELEMENTS(FANS); fan++)
        for (uint32_t step = 0; step < FAN_FILMS; step++)
            watch(&simulation, FANS[fan].name, FANS[fan].films[step], FAN_FILMS - 1 - step);
    for (uint32_t number = 1; number <= N_VIEWERS; number++)
        simulate_viewer(&simulation, number);
    return simulation.csv;
}
