// A command is one descriptor, listed in server/main.c. Results go to standard output; progress
// and logs go to standard error.
#pragma once

#include <jansson.h>

#include "core/base/error.h"

typedef struct Store Store;
typedef struct Command Command;

typedef struct {
    const Command *command;
    // The words after the command's name. Once parsed, only those that are not flags.
    char **arguments;
    size_t n_arguments;
    char *db;      // --db, KGREC_DB or kgrec.db
    gboolean json; // --json
} Invocation;

struct Command {
    const char *name;
    const char *usage;   // of the arguments, such as "events|items|triples FILE"; may be NULL
    const char *summary; // one sentence
    size_t min_arguments, max_arguments;
    bool no_json; // has no result, so takes no --json
    // When it fails, the error is printed and the exit status is 1.
    bool (*run)(Invocation *invocation, Error *error);
};

// Every command calls this first. It reads --db, --json and the command's own `flags`, and counts
// the arguments. --help prints `epilogue` after the flags, and exits. Both may be NULL.
bool command_parse(Invocation *invocation, const GOptionEntry *flags, const char *epilogue,
                   Error *error);

// An argument that must be one of `choices`, which ends with NULL, as its position there.
bool command_choice(const char *word, const char *const *choices, size_t *choice, Error *error);

// How to ask a running server for what a command does.
typedef struct {
    const char *method;
    const char *target; // the path and the query string, already percent-encoded
    const char *json;   // the body, or
    const char *file;   // the file to send; "-" for standard input
} Equivalent;

// Opens the database to change it, and creates it if need be. While a server holds it, this fails
// with a message that gives `instead` as a curl line.
Store *command_open_to_write(const Invocation *invocation, Equivalent instead, Error *error);

// Opens an existing database, whether or not a server holds it.
Store *command_open_to_read(const Invocation *invocation, Error *error);

// The file that holds the keys unless --keys-file names another. The caller frees it.
char *default_keys_file(const char *db);

// A flag's value as the JSON number or boolean that it spells, or else as text, for a job to check.
json_t *command_word_as_json(const char *word);

// Prints a result for --json.
void command_print_json(const json_t *result);
