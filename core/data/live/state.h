// What a View is made of. Only the live data and the code that stores it look inside.
#pragma once

#include "core/data/graph.h"
#include "core/data/input.h"
#include "core/data/live.h"
#include "core/data/live/edge_set.h"
#include "core/data/live/history.h"
#include "core/data/live/record.h"

// Events with no type have the type named "".
typedef enum { NAMES_USERS, NAMES_NODES, NAMES_RELATIONS, NAMES_TYPES, NAME_KINDS } NameKind;

// Ids in cells are stored plus one, so that zero means none.
typedef struct {
    const History *history;
    Id merged_into;
    Id next; // in the ring of ids that are one person's, which erasure follows
} UserCell;

typedef struct {
    uint32_t events; // that name this very node
    uint32_t likers; // of the item, under any of its aliases
} Audience;

// All that an import of items or triples changes. Events change none of it.
typedef struct {
    TABLE(const Record *) records;
    TABLE(Id) alias_of;
    TABLE(EdgeSet) facts; // triples given as such, by head
    TABLE(EdgeSet) edges; // facts and what attributes make, from both ends, without self-loops
    TABLE(bool) unlinked; // by relation: some value has made no edge since the data was loaded
    uint64_t n_facts, n_triples;
} Catalogue;

// What follows for a node from its events, its record and its edges.
enum {
    STATUS_ITEM = 1,
    STATUS_LISTED = 2,    // has a record, and is not hidden
    STATUS_NO_RECORD = 4, // is an item through its events alone
    STATUS_IN_GRAPH = 8,
    STATUS_LOGGED = 16,
    STATUSES = 32,
};

enum { RATING_SCALES = 5, ERASURE_KEY_LENGTH = 64 };

struct View {
    Names names[NAME_KINDS];
    const EventTypes *event_types; // outlives the View
    TABLE(Id) type_rules;          // the row of event_types for each type
    TABLE(UserCell) users;
    char erasure_key[ERASURE_KEY_LENGTH + 1];
    Names erased; // keyed digests of erased users' names
    TABLE(Time) erased_at;

    Catalogue catalogue;

    // Derived by draft_settle.
    TABLE(Audience) audiences;
    TABLE(uint8_t) statuses;
    TABLE(Id) item_log;
    Id item_log_length;
    uint32_t nodes_by_status[STATUSES];
    uint64_t ratings[RATING_SCALES]; // by the smallest scale that holds each
    float rating_scale;
    Counts counts;
};

static inline const History *state_history(const View *view, Id user) {
    return table_get(view->users, user)->history;
}

static inline const Record *state_record(const View *view, Id node) {
    return *table_get(view->catalogue.records, node);
}

static inline const EventType *state_type(const View *view, Id type) {
    return &view->event_types->rows[*table_get(view->type_rules, type)];
}

static inline bool state_has_fact(const View *view, Triple fact) {
    return edge_set_has(table_get(view->catalogue.facts, fact.head),
                        (Edge){fact.tail, fact.relation, false});
}

// The statuses of which a recommendable item has one.
static inline unsigned state_recommendable(const View *view) {
    return view->counts.has_catalogue ? STATUS_LISTED : STATUS_LISTED | STATUS_NO_RECORD;
}

// The latest `most` likes in a sorted history.
Likes state_likes(const View *view, const History *history, uint32_t most, Arena *arena);

// Whether the item is among all the likes in a history of the View. It reads little of a long one.
bool state_is_liked(const View *view, const History *history, Id item);

// The name of the node to which an attribute's text leads, or NULL for text that can name none.
typedef char ValueName[2 * MAX_NAME_BYTES + 2];
const char *state_value_name(const char *attribute, const char *text, ValueName buffer);

// All that is kept of an erased user's name. The caller frees it.
char *state_digest(const View *view, const char *user);

// When a user of this name was last erased, or NO_TIME.
Time state_erased_at(const View *view, const char *user);

// Drops every block that the View points to, and leaves it empty.
void state_drop(View *view, Edit *edit);

// For the one thread that publishes. `edit` made `view`, and ends here.
const View *live_current(Live *live);
uint64_t live_epoch(Live *live);
void live_publish(Live *live, const View *view, Edit *edit);
