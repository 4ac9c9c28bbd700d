// A member of `auto`: one source of evidence about how well an item suits a person. It turns that
// evidence into a few signals, which the blending network reads beside those of the others.
#pragma once

#include "core/models/links/links.h"

enum { MAX_READINGS = 2, MAX_MEMBER_SIGNALS = 7 };

typedef struct {
    const Lesson *lesson;
    const Dataset *data;       // what to learn from: a fold, the training part, or everything
    const SparseMatrix *facts; // from facts_new
    Arrays *put_aside;         // what the fit on the training part leaves for the fit on everything
} Material;

// How a table is read, and how far its sums are trusted before the network has learnt anything.
typedef struct {
    Reading reading;
    float trust;
    bool needs_times;
} TableUse;

typedef struct Member Member;

struct Member {
    const char *name; // also of an array that `fit` adds, by which a stored model has this member
    bool essential;   // validation never drops it
    bool graph_only;  // its table does not learn from likes, so one fit serves every fold
    bool slow;        // it takes about as long as `ease`, and is left out when time is short
    bool needs_likes; // its signals are zero for an item that nobody has liked
    bool (*suits)(const Material *material); // NULL suits all data
    // Adds to `arrays`. Members without a table share theirs, so each may read those of the ones
    // before it. Without this function, a stand-in array marks the member as present.
    bool (*fit)(const Material *material, Arrays *arrays, Error *error);

    // ---- A member whose array is an item-to-item table proposes candidates. Each use gives two
    // signals: the sum, and the sum relative to those of the other items.

    TableUse uses[MAX_READINGS]; // ends early with a trust of 0
    float gain;                  // brings a telling sum to about 10
    // Optional. Fills in the steps from a liked item to this one. Without it, people link them.
    bool (*path)(const void *state, Id item, Reason *reason);

    // ---- Any other member describes the items that it is asked about.

    size_t n_signals;
    float trust[MAX_MEMBER_SIGNALS];
    // Returns a query.
    const void *(*prepare)(const void *state, const Taste *taste, Arena *arena);
    // Fills in signals[n_signals][count], each of a size near 1.
    void (*describe)(const void *query, const Id *items, size_t count, float *signals,
                     Arena *arena);
    // Optional. Adds what the member knows for certain to the network's log-odds.
    void (*adjust)(const void *query, const Id *items, size_t count, float *logits);

    // Optional for tables. The state borrows the arrays, and lives in `arena`.
    const void *(*open)(const Setting *setting, Shelf *shelf, Arena *arena);
    void (*close)(const void *state); // optional; also called when opening failed
};

extern const Member EASE_MEMBER, WALK_MEMBER, SEQUEL_MEMBER, KIN_MEMBER, SPECTRUM_MEMBER,
    PORTRAIT_MEMBER, PEERS_MEMBER, ITEM_COUNTS_MEMBER, HISTORY_MEMBER, TREND_MEMBER,
    SHOWINGS_MEMBER, GUEST_MEMBER;

// How members read a whole history, and its last few likes.
#define WHOLE_HISTORY                                                                              \
    { 1, 1000 }
#define LATEST_LIKES                                                                               \
    { 0.75F, 12 }

static inline bool member_has_table(const Member *member) {
    return member->uses[0].trust > 0;
}

static inline bool has_times(const Material *material) {
    return material->data->times != NULL;
}

static inline bool has_facts(const Material *material) {
    return rows_total(&material->facts->rows) > 0;
}

// Builds a table whose rows `recipe` fills, and stores it as `name`.
bool member_store_table(const Material *material, SparseRecipe recipe, const char *name,
                        Arrays *arrays, Error *error);

// Replaces each x by about sign(x)·log(1 + |gain·x|), which tames long tails.
void squash(float *x, size_t count, float gain);
