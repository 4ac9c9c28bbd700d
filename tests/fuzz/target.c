#include "tests/fuzz/target.h"

// Requests come last, since they alone change the site.
const Target TARGETS[] = {
    {"cursor", fuzz_cursor},
    {"filter", fuzz_filter},
    {"model", fuzz_model},
    {"table", fuzz_table},
    {"token", fuzz_token},
    {"request", fuzz_request},
    {0},
};

void target_run(const Target *target, Site *site, const void *bytes, size_t size) {
    g_autofree char *copy = g_malloc0(size + 1);
    memcpy(copy, bytes, size);
    target->run(site, (Input){copy, size});
    arena_reset(&site->arena);
}

char *input_take_line(Input *input) {
    char *line = input->bytes, *end = memchr(line, '\n', input->size);
    size_t taken = end ? (size_t)(end - line) + 1 : input->size;
    if (end)
        *end = '\0';
    *input = (Input){line + taken, input->size - taken};
    return line;
}
