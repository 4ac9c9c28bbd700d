// A fuzz target feeds any bytes to one of our parsers, and aborts when a promise is broken.
#pragma once

#include "tests/fuzz/site.h"

// The target may change it. A NUL follows its bytes, and there may be more among them.
typedef struct {
    char *bytes;
    size_t size;
} Input;

typedef struct {
    const char *name; // also that of its folder in seeds/
    void (*run)(Site *site, Input input);
} Target;

extern const Target TARGETS[]; // ends with a NULL name

void target_run(const Target *target, Site *site, const void *bytes, size_t size);

// Removes the first line from the input, and returns it without its line break.
char *input_take_line(Input *input);

void fuzz_cursor(Site *site, Input input);
void fuzz_filter(Site *site, Input input);
void fuzz_model(Site *site, Input input);
void fuzz_request(Site *site, Input input);
void fuzz_table(Site *site, Input input);
void fuzz_token(Site *site, Input input);
