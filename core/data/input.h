// Events, items and triples as a request or a file gives them, with names for ids.
#pragma once

#include <math.h>

#include "core/base/error.h"
#include "core/data/view.h"

enum {
    MAX_NAME_BYTES = 1024,      // of every id, type, relation and attribute name
    MAX_TEXT_BYTES = 1 << 20,   // of all the text in one attribute
    MAX_ATTRIBUTES = 2000,      // of one item
    MAX_LIST_LENGTH = 10 * 1000 // of one list, and of one item's aliases
};

// How far ahead of the clock an event may be dated: enough for a wrong time zone.
#define MAX_TIME_AHEAD DAY

#define NO_VALUE NAN

typedef struct {
    const char *user, *item;
    const char *type, *id, *request_id; // each may be NULL
    Time time;                          // or NO_TIME, which for a posted event means its arrival
    double value;                       // or NO_VALUE
    Verdict verdict;                    // what an import's min_value says of `value`
} EventInput;

typedef enum { CHOICE_UNSAID, CHOICE_YES, CHOICE_NO } Choice;

typedef struct {
    const char *name;
    bool erase; // JSON's null; `value` is then ignored
    Value value;
    Choice describes; // unsaid: an earlier choice for this item, or else the rule below
} AttributeInput;

typedef struct {
    const char *item;
    Choice hidden;
    size_t n_attributes;
    const AttributeInput *attributes;
    const char *const *aliases; // ends with NULL; NULL leaves them unsaid
} ItemInput;

typedef struct {
    const char *head, *relation, *tail;
} TripleInput;

// Every write makes these checks. An importer makes them first, to name the line of a bad row.
bool name_check(const char *field, const char *name, Error *error);
bool event_check(const EventInput *event, Time now, Error *error);
bool item_check(const ItemInput *item, Error *error);
bool triple_check(const TripleInput *triple, Error *error);

// The one rule for which attributes make edges: text and lists of text do, unless the name is that
// of a label, a link, prose or a code, or the text itself is a URL, a file name, markup or long.
bool name_describes(const char *name);
bool text_describes(const char *text);
bool attribute_describes(const AttributeInput *attribute); // by its own choice, or else that rule
