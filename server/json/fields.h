// Reads the fields of a JSON object or a query string. Every error is ERROR_INVALID, or
// ERROR_TOO_LARGE for a list over its limit, and names the field, the cause and what is valid.
//
// A field that is absent or null leaves its destination alone, so set the default first. Text
// lasts as long as both the object and the arena.
#pragma once

#include <jansson.h>

#include "core/base/arena.h"
#include "core/base/error.h"
#include "core/base/types.h"

typedef const char *const *Names; // ends with NULL
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    json_t *object;
    Arena *arena;
    bool all_text; // a query string, whose numbers and booleans are spelled out
} Fields;

typedef struct {
    bool given; // an empty list differs from none
    size_t count;
    const char **ids; // ends with NULL
} IdList;

// Fails unless `value` is an object with no field outside `names`. NULL allows any.
bool fields_open(Fields *fields, json_t *value, Names names, Arena *arena, Error *error);

json_t *field_value(const Fields *fields, const char *name); // NULL when absent or null
bool field_require(const Fields *fields, const char *name, Error *error);

bool field_text(const Fields *fields, const char *name, const char **text, Error *error);
bool field_boolean(const Fields *fields, const char *name, bool *value, Error *error);
bool field_integer(const Fields *fields, const char *name, int64_t min, int64_t max, int64_t *value,
                   Error *error);
bool field_number(const Fields *fields, const char *name, double *value, Error *error);
bool field_time(const Fields *fields, const char *name, Time *time, Error *error);
bool field_object(const Fields *fields, const char *name, json_t **object, Error *error);

// An id is text of 1 to 1,024 bytes, or an integer, which stands for its digits.
bool field_id(const Fields *fields, const char *name, const char **id, Error *error);
bool field_ids(const Fields *fields, const char *name, size_t max, IdList *list, Error *error);

// One of `choices`, as its position there.
bool field_choice(const Fields *fields, const char *name, Names choices, size_t *choice,
                  Error *error);

// For a value met outside an object. `name` is what the error calls it.
bool value_as_id(const json_t *value, const char *name, Arena *arena, const char **id,
                 Error *error);

// "text", "a number", "a list" and so on, for messages.
const char *value_kind_name(const json_t *value);
