// A model's settings. One row defines each; checking, help and storage all read that row.
#pragma once

#include "core/base/error.h"
#include "core/base/types.h"

typedef enum { OPTION_INTEGER, OPTION_REAL, OPTION_FLAG, OPTION_CHOICE } OptionKind;

// The default of an option that the model chooses from the data. Users write it as "auto".
#define AUTOMATIC __builtin_nan("")

typedef struct {
    const char *name;
    OptionKind kind;
    double fallback, lowest, highest; // a flag is 0 or 1, and a choice is its place in `choices`
    const char *help;
    const char *const *choices; // ends with NULL
} Option;

// The words that a flag or a choice takes, in the order of their values; NULL for a number.
const char *const *option_words(const Option *option);

// Such as "a whole number from 1 to 4". The caller frees it.
char *option_describe_range(const Option *option);

enum { MAX_OPTIONS = 40 };

typedef struct {
    size_t count;
    const Option *rows[MAX_OPTIONS];
    double values[MAX_OPTIONS];
} Options;

// Adds a table that ends with a NULL name, at its defaults. A name that is already there wins, so a
// model's own table can restate a row of a shared one.
void options_add(Options *options, const Option *table);

// Parses `text` as the option's kind. The error lists the valid names, or gives the range.
bool options_parse(Options *options, const char *name, const char *text, Error *error);

// The name must exist. options_get gives NaN for an automatic value.
double options_get(const Options *options, const char *name);
void options_set(Options *options, const char *name, double value);

// Replaces an automatic value by `chosen`, so that the stored record shows it. Returns the value.
double options_settle(Options *options, const char *name, double chosen);
