// The next View, while one thread builds it. `view` can be read like any other at any point, though
// what is derived (counts, edges, popularity, which nodes are items) lags until draft_settle.
//
// A Draft is used again and again: draft_begin, changes, then draft_publish or draft_discard.
#pragma once

#include "core/data/live/census.h"
#include "core/data/live/sorting.h"

typedef struct {
    View view;
    Edit edit;
    Census census;
    Arena scratch;
    GArray *unsettled; // of Id: nodes whose status may have changed
    GArray *new_edges; // of Triple: those that wait for draft_link
    GArray *prepared;  // of Prepared
    bool data_changed, catalogue_changed;

    // What storage has yet to mirror. It empties these lists.
    GArray *changed_items;   // of Id
    GArray *changed_facts;   // of Triple
    GArray *changed_batches; // of uint64_t: those that lost events, or whose events changed user
} Draft;

Draft *draft_new(void);
void draft_free(Draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, draft_free)

// `base` is a View of `live` that stays alive meanwhile.
void draft_begin(Draft *draft, Live *live, const View *base);
void draft_settle(Draft *draft);
void draft_discard(Draft *draft);

// Settles the draft and makes it the current View, which its base must still be.
void draft_publish(Draft *draft, Live *live);

// Forgets all the data, to load it afresh.
void draft_restart(Draft *draft, const EventTypes *event_types);

// As names_append and names_intern. Neither follows aliases.
Id draft_append_name(Draft *draft, NameKind kind, const char *name);
Id draft_intern(Draft *draft, NameKind kind, const char *name);

// ---- Histories

// `added` is sorted, and holds no repeat.
void draft_add_events(Draft *draft, Id user, const History *added);

// Takes out of a list the events that repeat each other or the user's, and counts them.
uint32_t draft_drop_repeats(Draft *draft, Id user, History *list);

void draft_empty_history(Draft *draft, Id user);

// changed_batches, sorted and with each once.
GArray *draft_changed_batches(Draft *draft);

// Both are current users. Returns how many events moved, which leaves out the repeats.
uint32_t draft_merge_user(Draft *draft, Id user, Id into);

// The next of the ids that were merged into one person. It comes round to `user` again.
Id draft_next_identity(const Draft *draft, Id user);

// Erases a current user with all their identities.
void draft_erase_user(Draft *draft, Id user);
void draft_remember_erasure(Draft *draft, const char *digest, Time time);

typedef struct {
    uint64_t first_batch, last_batch;
    size_t n_items;
    const Id *items;    // ascending; none stands for all
    Id type;            // or NO_ID for all
    Time after, before; // as in EventSelection
} Selection;

uint64_t draft_delete_events(Draft *draft, const Selection *selection, bool dry_run);

// ---- The catalogue. Each returns whether anything changed.

// Derives the record's edges. Its aliases are this item's from now on.
bool draft_set_record(Draft *draft, Id node, Record record);
bool draft_set_fact(Draft *draft, Triple fact, bool present);

typedef struct {
    bool afresh;   // else what the input leaves unsaid is kept
    bool imported; // aliases add to those there are, even if other items have them, and no earlier
                   // choice of what describes is kept
} ItemMode;

// Adds to `*refused` the aliases of an import that are items themselves. A node whose record
// changes joins changed_items.
bool draft_write_item(Draft *draft, const ItemInput *input, ItemMode mode, uint64_t *refused,
                      Error *error);
void draft_delete_item(Draft *draft, Id node);

// Interns the names, and follows aliases.
Triple draft_fact(Draft *draft, const TripleInput *input);

// ---- Edges, which follow from records and facts

void draft_set_edge(Draft *draft, Triple triple, bool present);

// The part of draft_settle that puts new edges into the graph.
void draft_link(Draft *draft);

// ---- Building aside
//
// Another thread may do the long part of an import on a draft of its own, provided that it interns
// no new name, and that meanwhile the writer does nothing but add events.

typedef struct {
    Id user;
    const History *base, *joined;
} Prepared;

// As draft_add_events, but the result waits for draft_adopt.
void draft_prepare_events(Draft *aside, Id user, const History *added);

// Takes over what `aside` built, and ends it. `own` selects the prepared events. Returns how many
// of them turn out to repeat events that arrived meanwhile.
uint64_t draft_adopt(Draft *draft, Draft *aside, const Selection *own);

// The part of draft_adopt that concerns histories.
uint64_t draft_adopt_histories(Draft *draft, const GArray *prepared, const Selection *own);
