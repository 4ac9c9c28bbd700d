// libFuzzer's way in. The variable FUZZ_TARGET names the target.
#include <stdlib.h>

#include "tests/fuzz/target.h"

// After this many writes the site starts afresh, before the fuzzer has deleted all its data.
enum { MOST_CHANGES = 500 };

static const Target *target;
static Site *site;

static void finish(void) {
    site_close(site);
}

int LLVMFuzzerInitialize(int *argc G_GNUC_UNUSED, char ***argv G_GNUC_UNUSED) {
    target = TARGETS;
    while (target->name && g_strcmp0(target->name, g_getenv("FUZZ_TARGET")) != 0)
        target++;
    if (!target->name)
        g_error("set FUZZ_TARGET to the name of a folder in tests/fuzz/seeds");
    site = site_open();
    return atexit(finish);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (site->changes >= MOST_CHANGES) {
        site_close(site);
        site = site_open();
    }
    target_run(target, site, bytes, size);
    return 0;
}
