// The input is a line such as "events separator=; header=false", and then a file, which is imported
// as a dry run. It must give a report or be refused as bad input, and must change nothing.
#include <sys/mman.h>
#include <unistd.h>

#include "storage/import/import.h"
#include "tests/fuzz/target.h"

// The route refuses options that are not UTF-8 before the import sees them.
static bool read_options(char *line, ImportOptions *options) {
    if (!g_utf8_validate(line, -1, NULL))
        return false;
    const char *kind = strsep(&line, " ");
    while (IMPORT_KINDS[options->kind] && strcmp(IMPORT_KINDS[options->kind], kind) != 0)
        options->kind++;
    if (!IMPORT_KINDS[options->kind])
        return false;
    Error error;
    for (char *value; (value = strsep(&line, " "));) {
        const char *name = strsep(&value, "=");
        if (!import_options_set(options, name, value ? value : "", &error))
            return false;
    }
    options->dry_run = true;
    return true;
}

static uint64_t data_sequence(Store *store) {
    g_autoptr(Hold) hold = live_hold(store_live(store));
    return view_counts(hold_view(hold))->data_sequence;
}

void fuzz_table(Site *site, Input input) {
    ImportOptions options = {0};
    if (!read_options(input_take_line(&input), &options))
        return;
    int file = memfd_create("table", MFD_CLOEXEC);
    g_assert(pwrite(file, input.bytes, input.size, 0) == (ssize_t)input.size);
    Store *store = site->app->store;
    uint64_t before = data_sequence(store);
    Error error;
    json_auto_t *report = import_file(store, file, &options, (ImportWatcher){0}, &error);
    close(file);
    g_assert(data_sequence(store) == before);
    if (report) {
        g_autofree char *text = json_dumps(report, 0);
        g_assert(text && json_object_get(report, "kind"));
    } else {
        must(error.kind == ERROR_INVALID || error.kind == ERROR_TOO_LARGE ||
                 error.kind == ERROR_CONFLICT,
             &error);
        g_assert(g_utf8_validate(error.message, -1, NULL));
    }
}
