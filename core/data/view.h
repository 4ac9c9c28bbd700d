// The live data as of one commit, in live ids: histories, the catalogue and the graph.
//
// A View never changes. The writer builds the next one beside it, sharing all that it did not
// touch, and publishes it with one pointer swap. Every pointer from these functions lasts as long
// as the View is held. Reading takes no lock and writes to no shared memory.
#pragma once

#include "core/base/arena.h"
#include "core/base/types.h"
#include "core/data/event_types.h"

typedef struct View View;

// ---- Names

// Each gives NO_ID for a name that is unknown or erased. The first two follow aliases.
Id view_find_user(const View *view, const char *name);
Id view_find_node(const View *view, const char *name);
Id view_find_relation(const View *view, const char *name); // attribute names are relations too

// The node to which an attribute's text leads. That is the node of the same name, except that
// digits get the attribute's name in front ("category:12"), lest they be taken for an item's id.
Id view_find_value(const View *view, Id relation, const char *text);

const char *view_user_name(const View *view, Id user); // NULL when erased or merged away
const char *view_node_name(const View *view, Id node);
const char *view_relation_name(const View *view, Id relation);

// The user that `user` was merged into, `user` itself when it never was, or NO_ID once erased.
Id view_current_user(const View *view, Id user);

// The item that `node` is an alias of, or else `node`.
Id view_current_node(const View *view, Id node);

// One more than the highest id in use. Any function here takes a higher id as one with no data.
Id view_user_limit(const View *view);
Id view_node_limit(const View *view);
Id view_relation_limit(const View *view);

// ---- Histories, with event types, values and aliases already interpreted

// No user contributes more than their latest MAX_LIKES.
enum { MAX_LIKES = 5000 };
Likes view_likes(const View *view, Id user, Arena *arena);

// The items that count as seen at `now`, liked or not. An item may appear more than once.
size_t view_seen(const View *view, Id user, Time now, Arena *arena, const Id **items);

// The type of the user's latest interest in the item, such as "purchase"; NULL when it has none.
const char *view_interest_type(const View *view, Id user, Id item);

typedef struct {
    Id item;
    bool clicked; // interest in the item followed, within a day and before its next showing
    Time time;
} Showing;

size_t view_showings(const View *view, Id user, Arena *arena, const Showing **showings);

// ---- Events as they were given

typedef struct {
    Id item;                            // as named, so perhaps an alias
    const char *type, *id, *request_id; // each NULL when there was none
    Time time;                          // or NO_TIME
    double value;                       // or NaN
    Verdict verdict;
    Meaning meaning; // of this very event, so never MEANS_RATING
} StoredEvent;

// Oldest first, with those that have no time in front.
size_t view_event_count(const View *view, Id user);
StoredEvent view_event(const View *view, Id user, size_t position);

// False when none of the user's events has an id or a request id, which spares a search for them.
bool view_may_have_ids(const View *view, Id user);

// What a type means, whether or not an event has it. A rating's scale is filled in.
EventType view_event_type(const View *view, const char *name);

// ---- The catalogue

typedef enum { VALUE_TEXT, VALUE_NUMBER, VALUE_TIME, VALUE_BOOLEAN, VALUE_LIST } ValueKind;

typedef struct {
    ValueKind kind;
    union {
        const char *text;
        double number;
        Time time;
        bool boolean;
        const char *const *list; // ends with NULL
    };
} Value;

typedef struct {
    Id name;        // a relation
    bool describes; // its text also makes edges; false for titles, prose and URLs
    bool chosen;    // an import chose `describes`, rather than the rule
    Value value;
} Attribute;

typedef struct {
    bool hidden;
    size_t n_attributes, n_aliases;
    const Attribute *attributes;
    const Id *aliases;
} Item;

// NULL when the node has no record.
const Item *view_item(const View *view, Id node);

// True for a node with a record or an event, unless it was deleted or is an alias.
bool view_is_item(const View *view, Id node);

bool view_is_deleted(const View *view, Id node);

// True for an item that a reply may hold. As cheap as two array reads.
bool view_recommendable(const View *view, Id node);

// Every node that has ever been an item, in the order in which each became one. The log only grows
// while Counts.generation stays the same, so a reader can remember how far it has read.
size_t view_item_log_length(const View *view);
Id view_item_log(const View *view, size_t position);

// How many users like the item, under any of its aliases.
uint32_t view_popularity(const View *view, Id item);

// ---- The graph: triples and the edges that attributes make, each readable from both ends

uint32_t view_degree(const View *view, Id node);

// Edges come sorted by the other end, in runs, so that a write to a hub copies one run only.
// Returns the length of run number `run`, or 0 after the last.
size_t view_edge_run(const View *view, Id node, size_t run, const Edge **edges);

bool view_has_edge(const View *view, Id node, Edge edge);

// False where some value of this attribute may have made no edge, as a number or a title does not.
bool view_all_linked(const View *view, Id relation);

// As view_edge_run, for the triples given as such whose head is `node`: what an export writes.
size_t view_fact_run(const View *view, Id node, size_t run, const Edge **edges);

// ---- Sizes

typedef struct {
    uint64_t users, items, events, triples; // `items` are recommendable; `triples` include derived
    uint64_t items_without_record, items_in_graph, impressions;
    uint64_t data_sequence;      // of the last commit that changed events, items or triples
    uint64_t catalogue_sequence; // of the last one that changed which items exist, or their facts
    uint64_t sequence;           // of the last commit of any kind, such as one that stored a model
    uint64_t erasures;           // grows with each erasure
    uint64_t generation;         // grows when a replica loads afresh: live ids may then mean others
    bool has_catalogue;          // an items file has been imported
} Counts;

const Counts *view_counts(const View *view);
