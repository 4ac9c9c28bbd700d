#include "core/models/kprn/paths.h"

// The most halves in one level on the item's side.
enum { ITEM_BUDGET = 512 };

// One of the item's halves, and all the person's halves that end where it does.
typedef struct {
    uint32_t path_nodes, half;
    const Junction *junction;
    float factor; // times the weight of one of the person's halves, it is the count of a path
} Meeting;

typedef struct {
    Level levels[MOST_LEVELS]; // the item's
    size_t count, n_paths;
    Meeting *all;
    double total;
} Meetings;

static Meetings meet(const Reach *reach, Id item, Rng *rng, Arena *arena) {
    const Web *web = reach->web;
    Meetings meetings = {.levels = {level_of_one(item, arena)},
                         .all = arena_new(arena, Meeting, ITEM_BUDGET * (web->path_nodes - 2))};
    for (uint32_t nodes = 3; nodes <= web->path_nodes; nodes++) {
        uint32_t near = person_steps(nodes), far = nodes - 1 - near;
        Level *level = &meetings.levels[far];
        if (!level->halves)
            *level = reach_grow(reach, meetings.levels, far - 1, true, ITEM_BUDGET, rng, arena);
        for (uint32_t h = 0; h < level->count; h++) {
            const Half *half = &level->halves[h];
            const Junction *junction = junction_at(&reach->junctions[near], half->vertex);
            if (junction->vertex == NO_ID)
                continue;
            float factor = half->weight * web->damping[half->vertex];
            meetings.all[meetings.count++] = (Meeting){nodes, h, junction, factor};
            meetings.n_paths += junction->count;
            meetings.total += factor * junction->weight;
        }
    }
    return meetings;
}

static Path join(const Reach *reach, const Meetings *meetings, const Meeting *meeting,
                 uint32_t half) {
    Path path = {.length = meeting->path_nodes};
    uint32_t middle = person_steps(path.length);
    path.vertices[0] = reach->person;
    for (uint32_t at = middle; at > 0; at--) {
        Half step = reach->levels[at].halves[half];
        path.vertices[at] = step.vertex;
        path.links[at - 1] = step.link;
        half = step.parent;
    }
    half = meeting->half;
    for (uint32_t at = middle; at < path.length; at++) {
        Half step = meetings->levels[path.length - 1 - at].halves[half];
        path.vertices[at] = step.vertex;
        path.links[at] = at + 1 < path.length ? link_reversed(step.link) : LINK_NONE;
        half = step.parent;
    }
    return path;
}

static bool repeats_a_vertex(const Path *path) {
    for (uint32_t i = 1; i < path->length; i++)
        for (uint32_t j = 0; j < i; j++)
            if (path->vertices[i] == path->vertices[j])
                return true;
    return false;
}

// The paths lie end to end, each as long as its count, and evenly spaced marks pick from them.
typedef struct {
    double spacing, ahead; // `ahead` is the distance to the next mark
    size_t left;
} Ruler;

// Moves past one path, and returns the weight of the marks that fall on it.
static float pass_marks(Ruler *ruler, float length) {
    float weight = 0;
    for (ruler->ahead -= length; ruler->ahead < 0 && ruler->left > 0; ruler->left--) {
        ruler->ahead += ruler->spacing;
        weight += (float)ruler->spacing;
    }
    return weight;
}

size_t reach_sample(const Reach *reach, Id item, size_t most, Path *paths, Rng *rng, Arena *arena) {
    ArenaMark start = arena_mark(arena);
    if (junction_at(&reach->junctions[1], item)->vertex == item)
        reach = reach_new(reach->web, reach->user, reach->likes, item, rng, arena);
    Meetings meetings = meet(reach, item, rng, arena);
    bool all_fit = meetings.n_paths <= most;
    double spacing = meetings.total / (double)most;
    Ruler ruler = {spacing, spacing * rng_uniform(rng), most};
    size_t count = 0;
    for (const Meeting *at = meetings.all; at < meetings.all + meetings.count; at++) {
        if (!all_fit && ruler.ahead >= at->factor * at->junction->weight) {
            ruler.ahead -= at->factor * at->junction->weight;
            continue;
        }
        uint32_t near = person_steps(at->path_nodes);
        for (uint32_t h = at->junction->last; h != NO_ID; h = reach->junctions[near].earlier[h]) {
            float length = at->factor * reach->levels[near].halves[h].weight;
            float weight = all_fit ? length : pass_marks(&ruler, length);
            if (weight == 0)
                continue;
            paths[count] = join(reach, &meetings, at, h);
            paths[count].weight = weight;
            count += !repeats_a_vertex(&paths[count]);
        }
    }
    arena_rewind(arena, start);
    return count;
}
