// The one table of usual column names. Names compare without case, spaces or punctuation.
#pragma once

#include "storage/import/options.h"

// What a name can mean: a RowField, or one of these.
enum {
    NAME_CATALOGUE_ID = FIELD_COUNT, // the item, in an items file
    NAME_ENTITY,
    NAME_VISITOR, // in a file of events
    NAME_ORDER,
    NAME_BILLING,
    NAME_VAGUE_TYPE, // may hold the kind of item as well as the kind of event
    NAME_RATING,     // kinds of value
    NAME_QUANTITY,
    NAME_OUTCOME,
    NAME_REFUNDED, // signs that a sale was undone
    NAME_RETURNED,
    NAME_AMOUNT,
    NAME_UNWANTED, // in our own export
    NAME_REQUEST,
    NAME_TITLE, // in an items file
    NAME_IMAGE,
    NAME_URL,
    NAME_PRICE,
    NAME_DATE,
    NAME_PROSE,
    NAME_ALIASES,
    NAME_PARENT,
    NAME_OPTION, // its cells name the attribute that the next column holds
    NAME_HIDDEN,
    NAME_HIDDEN_SINCE,
    NAME_PUBLISHED,
    NAME_LIST,
    NAME_RELATION,
    NAME_BOOKKEEPING,
    NAME_COUNT,
};
typedef int Sense;

// How surely a column of this name has the sense: 0 for not at all, and higher for more.
// A declared type, as in "user_id:token", is no part of the name.
int name_rank(const char *name, Sense sense);

// What a column of an items file becomes.
typedef enum {
    AS_UNDECIDED,
    AS_RELATION, // text that is also an edge
    AS_LIST,     // a list of such text
    AS_LABEL,    // text that makes no edge
    AS_LABELS,
    AS_NUMBER,
    AS_TIME,
    AS_BOOLEAN,
    AS_ALIASES,
    AS_PARENT, // the product of which the row is a variant
    AS_HIDDEN,
    AS_PUBLISHED,
    AS_IGNORED,
    AS_COUNT,
} ColumnRole;
extern const char *const COLUMN_ROLES[AS_COUNT];

// The role that ends a name such as "cast:list", or AS_UNDECIDED.
ColumnRole name_declared_role(const char *name);

// Whether two names differ only in case, spaces, punctuation and a declared type.
bool names_match(const char *name, const char *other);

// "Book-Author" becomes "book_author".
char *name_as_attribute(const char *name);

// Ignores case. The words end with NULL, and each starts with a small letter.
bool text_is_among(const char *text, const char *const *words);
