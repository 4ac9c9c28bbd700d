// The live data as of one commit, in live ids: histories, the catalogue and the graph.
//
// A View never changes. The writer builds the next one beside it, sharing all that it did not
// touch, and publishes it with one pointer swap. Every pointer from these functions lasts as long
// as the View is held. Reading takes no lock and writes to no shared memory.
#pragma once

#include "core/base/arena.h"
#include "core/base/types.h"

typedef struct View View;

// ---- Names

// Each gives NO_ID for a name that is unknown or erased. The first two follow aliases.
Id view_find_user(const View *view, const char *name);
Id view_find_node(const View *view, const char *name);
Id view_find_relation(const View *view, const char *name); // attribute names are relations too

const char *view_user_name(const View *view, Id user); // NULL when erased or merged away
const char *view_node_name(const View *view, Id node);
const char *view_relation_name(const View *view, Id relation);

// One more than the highest id in use.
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

// True for an item that a reply may hold. As cheap as two array reads.
bool view_recommendable(const View *view, Id node);

// Every node that has ever been an item, in the order in which each became one. The log only grows
// while the process lives, so a reader can remember how far it has read.
size_t view_item_log_length(const View *view);
Id view_item_log(const View *view, size_t position);

// How many users like the item.
uint32_t view_popularity(const View *view, Id item);

// ---- The graph: triples and the edges that attributes make, each readable from both ends

uint32_t view_degree(const View *view, Id node);

// Edges come sorted by the other end, in runs, so that a write to a hub copies one run only.
// Returns the length of run number `run`, or 0 after the last.
size_t view_edge_run(const View *view, Id node, size_t run, const Edge **edges);

bool view_has_edge(const View *view, Id node, Edge edge);

// ---- Sizes

typedef struct {
    uint64_t users, items, events, triples; // `items` are recommendable; `triples` include derived
    uint64_t items_without_record, items_in_graph, impressions;
    uint64_t data_sequence;      // of the last commit that changed events, items or triples
    uint64_t catalogue_sequence; // of the last one that changed which items exist, or their facts
} Counts;

const Counts *view_counts(const View *view);
