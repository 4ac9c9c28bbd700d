// Answers queries from the live data and, where there is one, a trained model. All ids are live.
//
//     history -> mask (seen, hidden, excluded, filter) -> score -> top K -> cap -> explain
//
// Any number of threads may ask at once, each with a Memo and an Arena of its own. Results live in
// the arena.
#pragma once

#include "core/data/view.h"
#include "core/models/trained.h"
#include "core/rank/memo.h"

typedef struct Filter Filter; // core/rank/filter.h

// What a query is answered from.
typedef struct {
    const View *view;
    const Trained *trained; // NULL while there is no model
    Time now;
    Memo *memo;
    Arena *arena;
} Desk;

// NO_ID and repeats are ignored wherever a query holds a list.
typedef struct {
    size_t count;
    const Id *ids;
} Ids;

static inline Ids ids_last(Ids all, size_t most) {
    return all.count > most ? (Ids){most, all.ids + all.count - most} : all;
}

static inline bool ids_hold(Ids all, Id id) {
    for (size_t i = 0; i < all.count; i++)
        if (all.ids[i] == id)
            return true;
    return false;
}

// At most `most` items of a page share a value of this attribute or relation.
typedef struct {
    Id relation;
    uint32_t most;
} Cap;

// What a caller who is not trusted may learn.
typedef struct {
    bool (*sees)(const void *context, const char *field);
    const void *context;
} Stranger;

static inline bool stranger_sees(const Stranger *stranger, const View *view, Id field) {
    return !stranger || stranger->sees(stranger->context, view_relation_name(view, field));
}

typedef struct {
    Id user;     // or NO_ID
    Ids history; // oldest first; counts as the user's latest events
    size_t k;
    bool include_seen, explain;
    const Ids *candidates; // NULL for the whole catalogue
    Ids exclude, shown;    // `shown` is what earlier pages held
    Filter *filter;        // or NULL
    size_t n_caps;
    const Cap *caps;
    const Stranger *stranger; // NULL for a caller who sees everything
} Query;

typedef enum { SOURCE_MODEL, SOURCE_HISTORY, SOURCE_POPULAR } Source;
const char *source_name(Source source);

typedef enum { WHY_MODEL, WHY_GRAPH, WHY_CO_OCCURRENCE } WhyKind;
enum { MAX_WHYS = 3 };

typedef struct {
    WhyKind kind;
    Reason reason; // the weights of an item's reasons add up to 1
    const char *text;
} Why;

typedef struct {
    size_t count;
    Why all[MAX_WHYS]; // strongest first
} Whys;

typedef struct {
    Source source;
    size_t count;
    const Scored *items; // best first
    const Whys *whys;    // beside `items`; NULL unless asked for
    bool more;           // some allowed item is not on the page
} Page;

Page query_recommend(const Desk *desk, const Query *query);

// Items like `seeds`, of which there is at least one. The user only says what has been seen.
Page query_similar(const Desk *desk, const Query *query, Ids seeds);

typedef struct {
    Source source;
    bool on_impressions;
    const float *probabilities; // beside the items; NaN for what cannot be recommended
} Prediction;

// Reads only the query's user and history.
Prediction query_predict(const Desk *desk, const Query *query, Ids items);
