// Runs every input in seeds/, which holds the starting inputs and each one that once found a fault.
#include <stdio.h>

#include "tests/fuzz/target.h"

static void replay(const Target *target, Site *site) {
    g_autofree char *folder = g_build_filename(TESTS_FOLDER, "fuzz", "seeds", target->name, NULL);
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    g_assert(files);
    for (const char *name; (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL), *bytes = NULL;
        gsize size;
        g_assert(g_file_get_contents(path, &bytes, &size, NULL));
        fprintf(stderr, "%s/%s\n", target->name, name);
        target_run(target, site, bytes, size);
    }
}

int main(void) {
    Site *site = site_open();
    for (const Target *target = TARGETS; target->name; target++)
        replay(target, site);
    site_close(site);
    return 0;
}
