#include "core/models/blend/committee.h"

#include <math.h>

#include "core/base/times.h"
#include "core/learn/exam.h"
#include "core/models/blend/blender.h"
#include "core/models/ease.h"
#include "core/models/links/facts.h"

static const size_t WANTED_DRILLS = 10000;
static const size_t TRIAL_EPOCHS = 3;
static const size_t FINAL_EPOCHS = 6;

// A member stays unless this many drills, which the network has not learnt from, speak against it.
enum { FEWEST_JUDGING_DRILLS = 300 };

typedef struct {
    Lesson lesson;
    SparseMatrix facts;
    bool seated[N_MEMBERS];
    Arrays network;
    Arrays once[N_MEMBERS]; // of each member that one fit serves
    Arrays latest;          // of the other members, from the last fit
    Arrays put_aside;
    double fit_seconds; // that the last fit took
    Panel layout;       // of the folds; only its seats' signals and its trust are read
} Committee;

static void report(const Committee *committee, const char *stage, double fraction) {
    watch_report(committee->lesson.watch, (Progress){.stage = stage, .fraction = fraction});
}

static bool fit_members(Committee *committee, const Dataset *data, Error *error) {
    Material material = {&committee->lesson, data, &committee->facts, &committee->put_aside};
    int64_t started = g_get_monotonic_time();
    arrays_clear(&committee->latest);
    panel_store(data, &committee->latest);
    for (size_t number = 0; number < N_MEMBERS; number++) {
        const Member *member = MEMBERS[number];
        Arrays *arrays = member->graph_only ? &committee->once[number] : &committee->latest;
        if (!committee->seated[number] || (member->graph_only && arrays->count))
            continue;
        if (!member->fit)
            arrays_add(arrays, member->name, ARRAY_FLOAT, 1, 1, NULL);
        else if (!watch_continue(committee->lesson.watch, error) ||
                 !member->fit(&material, arrays, error))
            return false;
    }
    committee->fit_seconds = seconds_since(started);
    return true;
}

static void copy_arrays(const Arrays *from, Arrays *arrays) {
    for (size_t i = 0; i < from->count; i++) {
        const Array *array = from->all[i];
        Array *copy = array->start ? arrays_add_ragged(arrays, array->name, array->type,
                                                       array->rows, array->start, array->values)
                                   : arrays_add(arrays, array->name, array->type, array->rows,
                                                array->columns, array->values);
        copy->per_user = array->per_user;
    }
}

void committee_freeze(void *student, Arrays *arrays) {
    const Committee *committee = student;
    copy_arrays(&committee->network, arrays);
    copy_arrays(&committee->latest, arrays);
    for (size_t number = 0; number < N_MEMBERS; number++)
        if (committee->seated[number])
            copy_arrays(&committee->once[number], arrays);
}

// ---- The folds

static void *open_panel(const Setting *setting, Shelf *shelf) {
    return panel_open(setting, shelf);
}

static void close_panel(void *panel) {
    panel_close(panel);
}

// The members without the network, as far as candidate_new needs them.
static const Model PANEL = {
    .name = "auto", .freeze = committee_freeze, .open = open_panel, .close = close_panel};

static bool drill_on_fold(Committee *committee, size_t number, GPtrArray *drills, Error *error) {
    const Lesson *lesson = &committee->lesson;
    g_auto(Fold) fold = fold_new(lesson, (uint32_t)number);
    if (!fit_members(committee, fold.seen, error))
        return false;
    g_autoptr(Candidate) members =
        candidate_new(&PANEL, committee, fold.seen, lesson->options, error);
    if (!members)
        return false;
    arrays_clear(&committee->latest);
    committee->layout = *(const Panel *)members->scorer;
    drills_add(drills, WANTED_DRILLS, &fold, members->scorer);
    return watch_continue(lesson->watch, error);
}

// What is still to come after the network: a fit on the training part, and one on everything.
static double reserve(const Committee *committee) {
    return 3 * committee->fit_seconds;
}

// Returns the number of folds, or 0 on failure.
static size_t gather_drills(Committee *committee, GPtrArray *drills, Error *error) {
    size_t folds = 0;
    do {
        report(committee, "fitting the members of auto", 0.15 + 0.4 * (double)folds / MOST_FOLDS);
        if (!drill_on_fold(committee, folds++, drills, error))
            return 0;
    } while (folds < MOST_FOLDS && drills->len < WANTED_DRILLS &&
             !watch_time_is_up(committee->lesson.watch, 2 * reserve(committee)));

    Rng rng = rng_new((uint64_t)options_get(committee->lesson.options, "seed"), 0);
    for (guint count = drills->len; count > 1; count--)
        g_ptr_array_add(drills, g_ptr_array_steal_index_fast(drills, rng_below(&rng, count)));
    return folds;
}

// ---- The network

// Drops the members without which these drills go no worse.
static void drop_idle_members(Committee *committee, Blender *blender, Span drills) {
    double with = blender_loss(blender, drills, (Span){0});
    for (size_t s = 0; s < committee->layout.n_seats; s++) {
        const Seat *seat = &committee->layout.seats[s];
        Span signals = {seat->first_signal, seat->n_signals};
        double without =
            seat->member->essential ? INFINITY : blender_loss(blender, drills, signals);
        if (without > with)
            continue;
        blender_drop(blender, signals);
        committee->seated[seat->number] = false;
        with = without;
    }
}

static bool fit_network(Committee *committee, GPtrArray *drills, Error *error) {
    const Lesson *lesson = &committee->lesson;
    g_autoptr(Blender) blender =
        blender_new(drills, committee->layout.n_signals, committee->layout.trust,
                    (uint64_t)options_get(lesson->options, "seed"));
    report(committee, "blending the members of auto", 0.55);
    size_t judging = drills->len / 5, learnt = drills->len - judging;
    if (!blender_learn(blender, (Course){learnt, TRIAL_EPOCHS, 1, 0.3F, reserve(committee)}, lesson,
                       error))
        return false;
    if (judging >= FEWEST_JUDGING_DRILLS)
        drop_idle_members(committee, blender, (Span){learnt, judging});
    if (!blender_learn(blender, (Course){drills->len, FINAL_EPOCHS, 0.6F, 0, reserve(committee)},
                       lesson, error))
        return false;
    // Likes tell what people find by themselves, and impressions what is worth showing them.
    if (impressions_suffice(lesson->all))
        blender_lean_on_clicks(blender, 0.5F);
    blender_store(blender, &committee->network);
    return true;
}

static void note_choice(const Committee *committee, size_t folds, size_t drills) {
    g_autoptr(GString) kept = g_string_new(NULL);
    g_autoptr(GString) dropped = g_string_new(NULL);
    for (size_t s = 0; s < committee->layout.n_seats; s++) {
        const Seat *seat = &committee->layout.seats[s];
        GString *names = committee->seated[seat->number] ? kept : dropped;
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", seat->member->name);
    }
    Watch *watch = committee->lesson.watch;
    watch_note(watch, "Members: %s, blended on %zu lists from %zu fold%s.", kept->str, drills,
               folds, folds == 1 ? "" : "s");
    if (dropped->len)
        watch_note(watch, "Left out for adding nothing: %s.", dropped->str);
}

static bool learn(Committee *committee, Error *error) {
    const Lesson *lesson = &committee->lesson;
    report(committee, "choosing the settings of auto", 0.02);
    if (!ease_settle(lesson, &committee->facts, error))
        return false;
    Material material = {lesson, lesson->train, &committee->facts, NULL};
    for (size_t number = 0; number < N_MEMBERS; number++)
        committee->seated[number] = !MEMBERS[number]->suits || MEMBERS[number]->suits(&material);

    g_autoptr(GPtrArray) drills = g_ptr_array_new_with_free_func(g_free);
    size_t folds = gather_drills(committee, drills, error);
    if (!folds || !fit_network(committee, drills, error))
        return false;
    note_choice(committee, folds, drills->len);
    g_ptr_array_set_size(drills, 0);
    report(committee, "fitting the members of auto", 0.7);
    return fit_members(committee, lesson->train, error);
}

void *committee_study(const Lesson *lesson, Error *error) {
    Committee *committee = g_new0(Committee, 1);
    committee->lesson = *lesson;
    committee->facts = facts_new(lesson->all);
    if (learn(committee, error))
        return committee;
    committee_dismiss(committee);
    return NULL;
}

bool committee_absorb(void *student, Error *error) {
    Committee *committee = student;
    return fit_members(committee, committee->lesson.all, error);
}

void committee_dismiss(void *student) {
    Committee *committee = student;
    sparse_matrix_clear(&committee->facts);
    arrays_clear(&committee->put_aside);
    arrays_clear(&committee->network);
    arrays_clear(&committee->latest);
    for (size_t number = 0; number < N_MEMBERS; number++)
        arrays_clear(&committee->once[number]);
    g_free(committee);
}

size_t committee_bytes_needed(const Dataset *data, const Options *options) {
    // Two copies of three more tables and of the vectors, a fold, and the drills.
    size_t tables = 3 * link_quota_bytes(data, 128), vectors = 96 * sizeof(float) * data->n_items;
    size_t fold = 24 * (size_t)rows_total(&data->likes);
    size_t drills = MIN(2 * WANTED_DRILLS, rows_total(&data->likes)) * 10000;
    return ease_bytes_needed(data, options) + 2 * (tables + vectors) + fold + drills;
}
