// A published model as a member. It is trained and served through its own descriptor, at its own
// defaults, and its arrays are stored under a prefix.
#include "core/models/blend/guest.h"

#include <math.h>

#include "core/base/rng.h"

const char *const GUEST_NAMES[] = {"none", "lightkgcn", "lgfrec", "mtfe", NULL};

static const char PREFIX[] = "guest.", OPTION_PREFIX[] = "guest_option.";

// The guest's scores are measured against those of these few items.
enum { PROBES = 24 };

// One training of the guest takes this share of the time that is left, at the most.
static const double TIME_SHARE = 0.1;

// The last small gains of a model on its own add nothing to the blend.
static const double PATIENCE = 1;

// ---- Learning

typedef struct {
    Lesson lesson;
    Options options;
    Watch watch;
    void *student;
} Pupil;

// The guest's progress is not the job's, but it is the moment to pass a cancellation on.
static void pass_cancellation(void *context, G_GNUC_UNUSED const Progress *progress) {
    Watch **watches = context;
    watches[1]->cancelled = watches[0]->cancelled;
}

static void store(const Pupil *pupil, size_t choice, Arrays *arrays) {
    g_auto(Arrays) own = {0};
    pupil->lesson.model->freeze(pupil->student, &own);
    arrays_adopt(arrays, &own, PREFIX);
    for (size_t i = 0; i < pupil->options.count; i++)
        if (!isnan(pupil->options.values[i]))
            arrays_add(&own, pupil->options.rows[i]->name, ARRAY_FLOAT, 1, 1,
                       &(float){(float)pupil->options.values[i]});
    arrays_adopt(arrays, &own, OPTION_PREFIX);
    arrays_add(arrays, GUEST_MEMBER.name, ARRAY_ID, 1, 1, &(Id){choice});
}

static bool teach(Pupil *pupil, const Material *material, size_t choice, Arrays *arrays,
                  Error *error) {
    const Model *model = pupil->lesson.model;
    pupil->student = model->study(&pupil->lesson, error);
    if (!pupil->student)
        return false;
    store(pupil, choice, arrays);
    bool goes_on = material->data == material->lesson->train;
    bool learnt = !goes_on || model->absorb(pupil->student, error);
    if (goes_on && learnt)
        store(pupil, choice, material->put_aside);
    model->dismiss(pupil->student);
    return learnt;
}

static bool fit(const Material *material, Arrays *arrays, Error *error) {
    const Lesson *host = material->lesson;
    if (material->data == host->all) {
        arrays_adopt(arrays, material->put_aside, "");
        return true;
    }
    size_t choice = (size_t)options_get(host->options, "guest");
    const Model *model = model_find(GUEST_NAMES[choice], error);
    if (!model)
        return false;
    double seconds = fmax(TIME_SHARE * watch_seconds_left(host->watch), 0.1);
    Pupil pupil = {.options = model_options(model),
                   .watch.deadline = g_get_monotonic_time() + (int64_t)(seconds * SECOND),
                   .watch.report = pass_cancellation};
    pupil.watch.context = (Watch *[]){host->watch, &pupil.watch};
    options_set(&pupil.options, "seed", options_get(host->options, "seed"));
    options_set(&pupil.options, "max_seconds", seconds);
    options_set(&pupil.options, "patience", PATIENCE);
    pupil.lesson = (Lesson){model,          host->all,  material->data, host->validation,
                            &pupil.options, host->pool, &pupil.watch};
    bool learnt = teach(&pupil, material, choice, arrays, error);
    host->watch->ran_out_of_time |= pupil.watch.ran_out_of_time;
    return learnt;
}

static bool suits(const Material *material) {
    return options_get(material->lesson->options, "guest") > 0;
}

// ---- Serving

typedef struct {
    const Model *model;
    Options options;
    Setting setting;
    void *scorer;
    Id probes[PROBES];
} Guest;

typedef struct {
    const Model *model;
    void *query;
    float mean, unit;
} Query;

static void read_options(Options *options, Shelf *shelf) {
    Shelf own = {shelf->arrays, OPTION_PREFIX, shelf->error, shelf->failed};
    for (size_t i = 0; i < options->count; i++) {
        const Option *row = options->rows[i];
        const float *value =
            shelf_peek(&own, row->name) ? shelf_floats(&own, row->name, 1, 1) : NULL;
        if (value && shelf_require(&own, row->name,
                                   *value >= (float)row->lowest && *value <= (float)row->highest,
                                   "is out of range"))
            options->values[i] = *value;
    }
    shelf->failed = own.failed;
}

static const void *open_guest(const Setting *setting, Shelf *shelf, Arena *arena) {
    Guest *guest = arena_new0(arena, Guest, 1);
    const Id *choice =
        shelf_ids(shelf, GUEST_MEMBER.name, 1, 1, G_N_ELEMENTS(GUEST_NAMES) - 1, false);
    guest->model = choice ? model_find(GUEST_NAMES[*choice], shelf->error) : NULL;
    if (!shelf_require(shelf, GUEST_MEMBER.name, guest->model != NULL, "names no model"))
        return guest;
    guest->options = model_options(guest->model);
    read_options(&guest->options, shelf);
    guest->setting = *setting;
    guest->setting.options = &guest->options;
    Shelf own = {shelf->arrays, PREFIX, shelf->error, false};
    guest->scorer = shelf->failed ? NULL : guest->model->open(&guest->setting, &own);
    shelf->failed = !guest->scorer;

    Rng rng = rng_new(0, 0);
    for (size_t i = 0; i < PROBES; i++)
        guest->probes[i] = rng_below(&rng, setting->n_items);
    return guest;
}

static void close_guest(const void *state) {
    const Guest *guest = state;
    if (guest->scorer)
        guest->model->close(guest->scorer);
}

static const void *prepare(const void *state, const Taste *taste, Arena *arena) {
    const Guest *guest = state;
    Query *query = arena_new0(arena, Query, 1);
    query->model = guest->model;
    query->query =
        guest->model->prepare(guest->scorer, arena_copy(arena, taste, 1, sizeof *taste), arena);
    float scores[PROBES], squares = 0;
    guest->model->score(query->query, guest->probes, PROBES, scores, arena);
    for (size_t i = 0; i < PROBES; i++)
        query->mean += scores[i] / PROBES;
    for (size_t i = 0; i < PROBES; i++)
        squares += (scores[i] - query->mean) * (scores[i] - query->mean) / PROBES;
    query->unit = 1 / sqrtf(squares + 1e-6F);
    return query;
}

static void describe(const void *pointer, const Id *items, size_t count, float *signals,
                     Arena *arena) {
    const Query *query = pointer;
    query->model->score(query->query, items, count, signals, arena);
    for (size_t i = 0; i < count; i++) {
        signals[i] -= query->mean;
        signals[count + i] = query->unit * signals[i];
    }
}

const Member GUEST_MEMBER = {
    .name = "guest",
    .needs_likes = true,
    .suits = suits,
    .fit = fit,
    .n_signals = 2,
    .trust = {0.2F},
    .prepare = prepare,
    .describe = describe,
    .open = open_guest,
    .close = close_guest,
};
