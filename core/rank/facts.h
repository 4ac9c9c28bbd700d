// Reads what the live data says of one node: its edges, its values and its title.
#pragma once

#include "core/data/view.h"

// Walks a node's edges, in the order of the other end. Start with only the first two fields set.
typedef struct {
    const View *view;
    Id node;
    size_t run, left;
    const Edge *next;
} EdgeWalk;

// NULL after the last.
static inline const Edge *edge_walk_next(EdgeWalk *walk) {
    if (!walk->left)
        walk->left = view_edge_run(walk->view, walk->node, walk->run++, &walk->next);
    if (!walk->left)
        return NULL;
    walk->left--;
    return walk->next++;
}

// A walk over no more than the last `most` edges, which lead to the newest nodes.
EdgeWalk edge_walk_last(const View *view, Id node, size_t most);

// NULL when the node has no such attribute.
const Value *facts_attribute(const View *view, Id node, Id name);

// Whether `test` holds for any value that the item has for `field`: in an attribute, in a list, or
// as the other end of a triple. It gets no lists, and may get a value twice. A triple between two
// items gives a value to its head only.
typedef bool ValueTest(void *context, const Value *value);
bool facts_any(const View *view, Id item, Id field, ValueTest *test, void *context);

// The nodes whose edges lead to every item that has this value for `field`; NO_ID stands for none.
// False when edges cannot tell, as for a number or a title.
bool facts_nodes_of_value(const View *view, Id field, const Value *value, Id nodes[static 2]);

// Whether `value` is a value of `field` for the item at the other end of one of its edges.
static inline bool edge_gives_value(const View *view, Id value, Edge edge, Id field) {
    return edge.relation == field && (edge.backward || !view_is_item(view, value));
}

// Equal values have equal keys. A time has that of its Unix seconds, and a boolean that of its
// name.
uint64_t value_key(const Value *value);

// A number, a time in Unix seconds, or text that spells either. NaN for anything else.
double value_magnitude(const Value *value);

// The attributes that may hold a title, best first.
typedef struct {
    const View *view;
    size_t count;
    Id names[6];
} Titles;

Titles titles_find(const View *view);

// NULL when the node has none.
const char *title_of(const Titles *titles, Id node);
