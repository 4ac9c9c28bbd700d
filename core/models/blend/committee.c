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

// Tables that take less than this share of max_seconds are fitted again however late it is.
static const double QUICK_SHARE = 0.2;

// A member stays unless this many drills, which the network has not learnt from, speak against it.
enum { FEWEST_JUDGING_DRILLS = 300 };

typedef struct {
    Lesson lesson;
    SparseMatrix facts;
    bool seated[N_MEMBERS];
    Arrays network;
    Arrays tables[N_MEMBERS]; // of each member that has a table
    Arrays rest;              // of the other members
    Arrays put_aside;
    double table_seconds, rest_seconds; // that fitting them again will take
    Panel layout; // of the folds; only its seats' signals and its trust are read
} Committee;

static void report(const Committee *committee, const char *stage, double fraction) {
    watch_report(committee->lesson.watch, (Progress){.stage = stage, .fraction = fraction});
}

static bool lacks_time_for(const Committee *committee, double fits) {
    return watch_time_is_up(committee->lesson.watch,
                            fits * (committee->table_seconds + committee->rest_seconds));
}

static bool tables_are_slow(const Committee *committee) {
    double max_seconds = options_get(committee->lesson.options, "max_seconds");
    return committee->table_seconds >= QUICK_SHARE * max_seconds;
}

static bool must_hurry(const Committee *committee, double fits) {
    return tables_are_slow(committee) && lacks_time_for(committee, fits);
}

static bool fit_member(const Member *member, const Material *material, Arrays *arrays,
                       Error *error) {
    if (member->fit)
        return watch_continue(material->lesson->watch, error) &&
               member->fit(material, arrays, error);
    arrays_add(arrays, member->name, ARRAY_FLOAT, 1, 1, NULL);
    return true;
}

// Fits the tables that are missing.
static bool fit_tables(Committee *committee, const Material *material, Error *error) {
    double seconds = 0;
    for (size_t number = 0; number < N_MEMBERS; number++) {
        const Member *member = MEMBERS[number];
        Arrays *table = &committee->tables[number];
        if (!committee->seated[number] || !member_has_table(member) || table->count)
            continue;
        if (member->slow && must_hurry(committee, 1)) {
            committee->seated[number] = false;
            watch_note(committee->lesson.watch, "Left out for lack of time: %s.", member->name);
            continue;
        }
        int64_t started = g_get_monotonic_time();
        if (!fit_member(member, material, table, error))
            return false;
        seconds += member->graph_only ? 0 : seconds_since(started);
        committee->table_seconds = seconds;
    }
    return true;
}

static bool fit_rest(Committee *committee, const Material *material, Error *error) {
    int64_t started = g_get_monotonic_time();
    panel_store(material->data, &committee->rest);
    for (size_t number = 0; number < N_MEMBERS; number++)
        if (committee->seated[number] && !member_has_table(MEMBERS[number]) &&
            !fit_member(MEMBERS[number], material, &committee->rest, error))
            return false;
    committee->rest_seconds = seconds_since(started);
    return true;
}

static void forget_fit(Committee *committee, bool keep_tables) {
    arrays_clear(&committee->rest);
    for (size_t number = 0; number < N_MEMBERS; number++)
        if (!keep_tables && !MEMBERS[number]->graph_only)
            arrays_clear(&committee->tables[number]);
}

// The tables are most of the work on a large catalogue. With `keep_tables` they stay as the last
// fit left them: even those of a fold have seen most of the training part, and nothing else.
static bool fit_members(Committee *committee, const Dataset *data, bool keep_tables, Error *error) {
    forget_fit(committee, keep_tables);
    Material material = {&committee->lesson, data, &committee->facts, &committee->put_aside};
    return fit_tables(committee, &material, error) && fit_rest(committee, &material, error);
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
    copy_arrays(&committee->rest, arrays);
    for (size_t number = 0; number < N_MEMBERS; number++)
        if (committee->seated[number])
            copy_arrays(&committee->tables[number], arrays);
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
    if (!fit_members(committee, fold.seen, false, error))
        return false;
    g_autoptr(Candidate) members =
        candidate_new(&PANEL, committee, fold.seen, lesson->options, error);
    if (!members)
        return false;
    forget_fit(committee, tables_are_slow(committee)); // `members` has a copy
    committee->layout = *(const Panel *)members->scorer;
    drills_add(drills, WANTED_DRILLS, &fold, members->scorer);
    return watch_continue(lesson->watch, error);
}

// Returns the number of folds, or 0 on failure.
static size_t gather_drills(Committee *committee, GPtrArray *drills, Error *error) {
    // Another fold needs time for itself and the two fits after it, twice over.
    enum { FITS_RESERVED = 6 };
    size_t folds = 0;
    do {
        report(committee, "fitting the members of auto", 0.15 + 0.4 * (double)folds / MOST_FOLDS);
        if (!drill_on_fold(committee, folds++, drills, error))
            return 0;
    } while (folds < MOST_FOLDS && drills->len < WANTED_DRILLS &&
             !lacks_time_for(committee, FITS_RESERVED));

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
    if (!blender_learn(blender, (Course){learnt, TRIAL_EPOCHS, 1, 0.3F}, lesson, error))
        return false;
    if (judging >= FEWEST_JUDGING_DRILLS)
        drop_idle_members(committee, blender, (Span){learnt, judging});
    if (!blender_learn(blender, (Course){drills->len, FINAL_EPOCHS, 0.6F, 0}, lesson, error))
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
    return fit_members(committee, lesson->train, must_hurry(committee, 2), error);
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
    bool keep_tables = must_hurry(committee, 1);
    if (keep_tables)
        watch_note(committee->lesson.watch,
                   "For lack of time, the item-to-item tables were not fitted again on all likes.");
    return fit_members(committee, committee->lesson.all, keep_tables, error);
}

void committee_dismiss(void *student) {
    Committee *committee = student;
    sparse_matrix_clear(&committee->facts);
    arrays_clear(&committee->put_aside);
    arrays_clear(&committee->network);
    arrays_clear(&committee->rest);
    for (size_t number = 0; number < N_MEMBERS; number++)
        arrays_clear(&committee->tables[number]);
    g_free(committee);
}

size_t committee_bytes_needed(const Dataset *data, const Options *options) {
    // Two copies of three more tables and of the vectors, a fold, and the drills.
    size_t tables = 3 * link_quota_bytes(data, 128), vectors = 96 * sizeof(float) * data->n_items;
    size_t fold = 24 * (size_t)rows_total(&data->likes);
    size_t drills = MIN(2 * WANTED_DRILLS, rows_total(&data->likes)) * 10000;
    return ease_bytes_needed(data, options) + 2 * (tables + vectors) + fold + drills;
}
