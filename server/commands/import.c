// kgrec import
#include "storage/import/import.h"

#include <inttypes.h>
#include <string.h>

#include "server/commands/command.h"
#include "server/commands/import_report.h"
#include "server/commands/progress.h"
#include "storage/table/input_file.h"

static const char EPILOGUE[] =
    "Events say who did what with which item: orders, clicks, ratings. Items are a product table,\n"
    "from which the graph is made. Triples are a graph of your own.\n\n"
    "FILE is CSV or the like, JSON Lines, a JSON array or N-Triples, plain or gzip; - is standard\n"
    "input. With usual column names it needs no options. A COLUMN is a name, a number from 1, or\n"
    "none. A ROLE is relation, list, label, labels, number, time, boolean, aliases, parent,\n"
    "hidden, published or ignore, and ROLE=NAME also names the attribute.\n\n"
    "  kgrec import items products.csv --columns 'Vendor:relation=brand,Notes:ignore' --dry-run\n"
    "  kgrec import events orders.tsv --header=false --user=2 --item=3 --time=5";

// The flags, made from IMPORT_OPTIONS.
typedef struct {
    char *link;
    char *texts[N_IMPORT_OPTIONS];
    gboolean switches[N_IMPORT_OPTIONS];
    char names[N_IMPORT_OPTIONS][32];
    GOptionEntry entries[N_IMPORT_OPTIONS + 2];
} Flags;

static void flags_init(Flags *flags) {
    for (size_t i = 0; i < N_IMPORT_OPTIONS; i++) {
        const ImportOption *option = &IMPORT_OPTIONS[i];
        g_strlcpy(flags->names[i], option->name, sizeof flags->names[i]);
        // GLib hands a file name over as it is, and converts other text from the locale's charset.
        flags->entries[i] = (GOptionEntry){
            .long_name = g_strdelimit(flags->names[i], "_", '-'),
            .arg = option->argument ? G_OPTION_ARG_FILENAME : G_OPTION_ARG_NONE,
            .arg_data = option->argument ? (void *)&flags->texts[i] : &flags->switches[i],
            .description = option->help,
            .arg_description = option->argument};
    }
    flags->entries[N_IMPORT_OPTIONS] =
        (GOptionEntry){.long_name = "link",
                       .arg = G_OPTION_ARG_FILENAME,
                       .arg_data = &flags->link,
                       .description = "Item ids and entity ids, for a graph with ids of its own",
                       .arg_description = "FILE"};
}

static void flags_clear(Flags *flags) {
    g_free(flags->link);
    for (size_t i = 0; i < N_IMPORT_OPTIONS; i++)
        g_free(flags->texts[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

// Also spells the options out as the target of the equivalent request.
static bool read_options(const Flags *flags, ImportOptions *options, GString *target,
                         Error *error) {
    g_string_printf(target, "/admin/import/%s", IMPORT_KINDS[options->kind]);
    for (size_t i = 0; i < N_IMPORT_OPTIONS; i++) {
        const char *text = flags->switches[i] ? "true" : flags->texts[i];
        if (!text)
            continue;
        if (!import_takes(options->kind, &IMPORT_OPTIONS[i]))
            return error_set(error, ERROR_INVALID, "--%s is not for an import of %s",
                             flags->names[i], IMPORT_KINDS[options->kind]);
        if (!import_option_apply(&IMPORT_OPTIONS[i], options, text, error))
            return error_prefix(error, "--%s ", flags->names[i]);
        g_string_append_printf(target, "%c%s=", strchr(target->str, '?') ? '&' : '?',
                               IMPORT_OPTIONS[i].name);
        g_string_append_uri_escaped(target, text, NULL, FALSE);
    }
    options->link = flags->link;
    return !options->link || options->kind == IMPORT_TRIPLES ||
           error_set(error, ERROR_INVALID, "--link is for an import of triples");
}

static bool show_progress(void *bar, const char *stage, uint64_t rows, double fraction,
                          Error *error G_GNUC_UNUSED) {
    progress_show(bar, fraction, "%s, %" PRIu64 " rows", stage, rows);
    return true;
}

static json_t *run_import(const Invocation *invocation, const ImportOptions *options,
                          const char *target, Error *error) {
    const char *path = invocation->arguments[1];
    g_autoptr(InputFile) file = input_file_open(path, error);
    if (!file)
        return NULL;
    g_autoptr(Store) store = NULL;
    if (!options->dry_run)
        store =
            command_open_to_write(invocation, (Equivalent){"POST", target, .file = path}, error);
    else if (g_file_test(invocation->db, G_FILE_TEST_EXISTS))
        store = command_open_to_read(invocation, error);
    else
        store = store_open(&(StoreOptions){.path = invocation->db, .mode = STORE_BLANK}, error);
    if (!store) {
        if (error->kind == ERROR_CONFLICT && options->link)
            error_set(error, ERROR_CONFLICT,
                      "a server holds %s, and --link has no route; stop the server first",
                      invocation->db);
        return NULL;
    }
    g_auto(ProgressBar) bar = {0};
    json_t *report =
        import_file(store, fileno(file), options, (ImportWatcher){show_progress, &bar}, error);
    if (!report) {
        g_autofree char *message = import_message_with_flags(error->message);
        error_set(error, error->kind, "%s: %s", strcmp(path, "-") == 0 ? "standard input" : path,
                  message);
    }
    return report;
}

static bool run(Invocation *invocation, Error *error) {
    g_auto(Flags) flags = {0};
    flags_init(&flags);
    size_t kind;
    if (!command_parse(invocation, flags.entries, EPILOGUE, error) ||
        !command_choice(invocation->arguments[0], IMPORT_KINDS, &kind, error))
        return false;
    ImportOptions options = {.kind = kind};
    g_autoptr(GString) target = g_string_new("");
    if (!read_options(&flags, &options, target, error))
        return false;
    json_auto_t *report = run_import(invocation, &options, target->str, error);
    if (!report)
        return false;
    if (invocation->json)
        command_print_json(report);
    else
        import_report_print(report);
    return true;
}

const Command IMPORT_COMMAND = {
    .name = "import",
    .usage = "events|items|triples FILE",
    .summary = "Import a file: all of it, or nothing.",
    .min_arguments = 2,
    .max_arguments = 2,
    .run = run,
};
