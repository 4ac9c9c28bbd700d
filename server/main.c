#include <cblas.h>
#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "server/commands/command.h"

extern const Command SERVE_COMMAND, DEMO_COMMAND, IMPORT_COMMAND, TRAIN_COMMAND, EVALUATE_COMMAND,
    EXPORT_COMMAND, BACKUP_COMMAND, CHECK_COMMAND;

static const Command *const COMMANDS[] = {
    &SERVE_COMMAND,    &DEMO_COMMAND,   &IMPORT_COMMAND, &TRAIN_COMMAND,
    &EVALUATE_COMMAND, &EXPORT_COMMAND, &BACKUP_COMMAND, &CHECK_COMMAND,
};

// Exported by OpenBLAS, but in none of its headers.
int blas_thread_shutdown_(void); // NOLINT(readability-identifier-naming)

// Our own threads call OpenBLAS side by side, so its threads would only get in the way.
static bool prepare_blas(Error *error) {
    if (openblas_get_parallel() != OPENBLAS_THREAD)
        return error_set(error, ERROR_FAILED,
                         "this OpenBLAS is not safe to call from several threads; install its "
                         "pthread build (libopenblas0-pthread)");
    openblas_set_num_threads(1);
    blas_thread_shutdown_();
    return true;
}

static void print_usage(FILE *out) {
    fputs("kgrec recommends items from events and a knowledge graph.\n\n"
          "Usage: kgrec COMMAND [FLAG...]\n\n",
          out);
    for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++)
        fprintf(out, "  %-10s%s\n", COMMANDS[i]->name, COMMANDS[i]->summary);
    fputs(
        "\n`kgrec COMMAND --help` describes a command, and `kgrec --version` gives the version.\n",
        out);
}

static bool run(const Command *command, char **arguments, Error *error) {
    g_autofree char *name = g_strconcat("kgrec ", command->name, NULL);
    g_set_prgname(name);
    Invocation invocation = {.command = command, .arguments = g_strdupv(arguments)};
    bool succeeded = prepare_blas(error) && command->run(&invocation, error);
    g_strfreev(invocation.arguments);
    g_free(invocation.db);
    if (succeeded && (fflush(stdout) != 0 || ferror(stdout)))
        return error_set(error, ERROR_FAILED, "cannot write the result: %s", g_strerror(errno));
    return succeeded;
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "C.UTF-8");
    const char *word = argc > 1 ? argv[1] : "";
    if (strcmp(word, "--version") == 0) {
        puts("kgrec " KGREC_VERSION);
        return EXIT_SUCCESS;
    }
    bool wants_help = g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, word);
    if (wants_help && argc == 2) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (wants_help)
        word = argv[2];
    for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++) {
        if (strcmp(word, COMMANDS[i]->name) != 0)
            continue;
        Error error;
        if (run(COMMANDS[i], wants_help ? (char *[]){"--help", NULL} : argv + 2, &error))
            return EXIT_SUCCESS;
        fprintf(stderr, "kgrec: %s\n", error.message);
        return EXIT_FAILURE;
    }
    if (*word)
        fprintf(stderr, "kgrec: unknown command '%s'\n\n", word);
    print_usage(stderr);
    return EXIT_FAILURE;
}
