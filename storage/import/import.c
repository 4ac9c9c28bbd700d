#include "storage/import/import.h"

#include <inttypes.h>

#include "storage/import/events.h"
#include "storage/import/items.h"
#include "storage/import/triples.h"
#include "storage/table/input_file.h"

static bool stage_event(void *staging, const EventInput *event, Error *error) {
    return staging_add_event(staging, event, error);
}

static bool stage_rows(Store *store, Scan *scan, Staging *staging, Error *error) {
    if (scan->options->kind == IMPORT_ITEMS)
        return items_scan(scan, staging, error);
    g_autoptr(Hold) hold = live_hold(store_live(store));
    return scan->options->kind == IMPORT_EVENTS
               ? events_scan(scan, hold_view(hold), stage_event, staging, error)
               : triples_scan(scan, hold_view(hold), staging, error);
}

static void warn_of_outcome(Scan *scan, const Committed *committed) {
    const Counts *after = &committed->after;
    if (scan->rows == scan->skipped)
        scan_warn(scan, "the file gave no %s", IMPORT_KINDS[scan->options->kind]);
    if (scan->options->kind == IMPORT_EVENTS && after->users >= 50 && after->users >= after->events)
        scan_warn(scan, "no user has two events, so there is little to learn; if that column "
                        "numbers the rows, name the right one with user=NAME");
    if (committed->aliases_refused > 0)
        scan_warn(scan, "%" PRIu64 " aliases are left out, because they are items themselves",
                  committed->aliases_refused);
    if (after->has_catalogue && after->items_without_record > 0 &&
        scan->options->kind != IMPORT_TRIPLES)
        scan_warn(scan,
                  "%s%" PRIu64 " items that events name are in no items file, so they will not be "
                  "recommended",
                  2 * after->items_without_record > after->items
                      ? "the events and the items hardly share ids: "
                      : "",
                  after->items_without_record);
    if (after->triples > 0 && 5 * after->items_in_graph < after->items)
        scan_warn(scan,
                  "the graph covers only %" PRIu64 " of %" PRIu64 " items; check that both "
                  "use the same ids",
                  after->items_in_graph, after->items);
}

static json_t *integer(uint64_t count) {
    return json_integer((json_int_t)count);
}

static json_t *write_report(const Scan *scan, const Committed *committed) {
    const Layout *layout = &scan->table->layout;
    const Counts *after = &committed->after;
    json_t *report = json_pack(
        "{so? ss sb ss ss? sb}", "import", committed->import ? integer(committed->import) : NULL,
        "kind", IMPORT_KINDS[scan->options->kind], "dry_run", scan->options->dry_run, "format",
        layout->format_name, "separator", *layout->separator ? layout->separator : NULL, "header",
        layout->has_header);
    json_object_set_new(report, "rows", integer(scan->rows));
    json_object_set_new(report, "added", integer(committed->counts.added));
    json_object_set_new(report, "changed", integer(committed->counts.changed));
    json_object_set_new(report, "repeated", integer(committed->counts.repeated));
    json_object_set_new(report, "removed", integer(committed->counts.removed));
    json_object_set_new(report, "skipped", integer(scan->skipped));
    json_object_set(report, "skips", scan->skips);
    json_object_set(report, "columns", scan->readings);
    json_object_set(report, "types", scan->types);
    json_object_set_new(report, "coverage",
                        json_pack("{so so so}", "items", integer(after->items), "items_in_graph",
                                  integer(after->items_in_graph), "items_without_record",
                                  integer(after->items_without_record)));
    json_object_set(report, "warnings", scan->warnings);
    return report;
}

json_t *import_file(Store *store, int fd, const ImportOptions *options, ImportWatcher watcher,
                    Error *error) {
    g_autoptr(Scan) scan = scan_open(fd, options, watcher, error);
    if (!scan)
        return NULL;
    g_autoptr(Staging) staging = staging_new(store, options->kind, options->dry_run, error);
    CommitOptions how = {.replace = options->replace, .force = options->force};
    Committed committed;
    if (!staging || !stage_rows(store, scan, staging, error) ||
        (watcher.call && !watcher.call(watcher.context, "storing", scan->rows, 1, error)) ||
        !staging_commit(staging, how, &committed, error))
        return NULL;
    scan_count_skips(scan, "erased user", committed.counts.erased);
    warn_of_outcome(scan, &committed);
    return write_report(scan, &committed);
}

bool import_bytes(Store *store, ImportKind kind, const char *bytes, size_t length, Error *error) {
    g_autoptr(InputFile) memory = fmemopen((char *)bytes, length, "r");
    g_autoptr(InputFile) file = input_file_copy(memory, error);
    ImportOptions options = {.kind = kind};
    json_auto_t *report =
        file ? import_file(store, fileno(file), &options, (ImportWatcher){0}, error) : NULL;
    return report != NULL;
}
