#include "server/commands/command.h"

#include <string.h>

#include "storage/store.h"

static bool count_arguments(Invocation *invocation, Error *error) {
    char **words = invocation->arguments;
    size_t count = g_strv_length(words);
    for (size_t i = 0; i < count; i++)
        if (strcmp(words[i], "--") == 0) { // GLib leaves it in when a dash follows
            g_free(words[i]);
            memmove(&words[i], &words[i + 1], (count-- - i) * sizeof *words);
            break;
        }
    invocation->n_arguments = count;

    const Command *command = invocation->command;
    if (count > command->max_arguments)
        return error_set(error, ERROR_INVALID, "unexpected argument '%s'; see kgrec %s --help",
                         words[command->max_arguments], command->name);
    return count >= command->min_arguments ||
           error_set(error, ERROR_INVALID, "an argument is missing; usage: kgrec %s %s",
                     command->name, command->usage);
}

bool command_parse(Invocation *invocation, const GOptionEntry *flags, const char *epilogue,
                   Error *error) {
    const Command *command = invocation->command;
    GOptionEntry shared[] = {
        {"db", 0, 0, G_OPTION_ARG_FILENAME, &invocation->db,
         "The database (default: $KGREC_DB, or kgrec.db)", "FILE"},
        {command->no_json ? NULL : "json", 0, 0, G_OPTION_ARG_NONE, &invocation->json,
         "Print the result as JSON", NULL},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new(command->usage);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, epilogue);
    g_option_context_add_main_entries(context, shared, NULL);
    if (flags)
        g_option_context_add_main_entries(context, flags, NULL);

    // The parser skips the first word, as the name of the program.
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, command->name);
    g_strv_builder_addv(builder, (const char **)invocation->arguments);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_autoptr(GError) fault = NULL;
    if (!g_option_context_parse_strv(context, &words, &fault))
        return error_set(error, ERROR_INVALID, "%s; see kgrec %s --help", fault->message,
                         command->name);
    g_strfreev(invocation->arguments);
    invocation->arguments = g_strdupv(words + 1);

    const char *variable = g_getenv("KGREC_DB");
    if (!invocation->db)
        invocation->db = g_strdup(variable && *variable ? variable : "kgrec.db");
    if (!*invocation->db)
        return error_set(error, ERROR_INVALID, "--db must name a file");
    return count_arguments(invocation, error);
}

bool command_choice(const char *word, const char *const *choices, size_t *choice, Error *error) {
    for (*choice = 0; choices[*choice]; ++*choice)
        if (strcmp(word, choices[*choice]) == 0)
            return true;
    g_autofree char *valid = g_strjoinv(", ", (char **)choices);
    return error_set(error, ERROR_INVALID, "'%s' is not one of: %s", word, valid);
}

char *default_keys_file(const char *db) {
    return g_strconcat(db, ".keys", NULL);
}

static void append_quoted(GString *line, const char *flag, const char *prefix, const char *word) {
    g_autofree char *whole = g_strconcat(prefix, word, NULL);
    g_autofree char *quoted = g_shell_quote(whole);
    g_string_append_printf(line, " %s%s", flag, quoted);
}

static char *curl_line(const char *db, const char *address, Equivalent instead) {
    GString *line = g_string_new(NULL);
    g_autofree char *keys = default_keys_file(db);
    g_string_append_printf(line, "curl -g -X %s", instead.method);
    append_quoted(line, "", address, instead.target);
    g_string_append(line, " -H \"Authorization: Bearer $KGREC_ADMIN_KEY\"");
    if (instead.json)
        append_quoted(line, "-d ", "", instead.json);
    if (instead.file)
        append_quoted(line, "-T ", "", instead.file);
    if (!g_getenv("KGREC_ADMIN_KEY") && g_file_test(keys, G_FILE_TEST_EXISTS)) {
        g_autofree char *absolute = g_canonicalize_filename(keys, NULL);
        g_autofree char *quoted = g_shell_quote(absolute);
        g_autofree char *source = g_strdup_printf(". %s && ", quoted);
        g_string_prepend(line, source);
    }
    return g_string_free(line, false);
}

Store *command_open_to_write(const Invocation *invocation, Equivalent instead, Error *error) {
    Store *store = store_open(&(StoreOptions){.path = invocation->db}, error);
    g_autofree char *address =
        !store && error->kind == ERROR_CONFLICT ? store_server_address(invocation->db) : NULL;
    if (address) {
        g_autofree char *line = curl_line(invocation->db, address, instead);
        error_set(error, ERROR_CONFLICT,
                  "a server holds %s, so nothing was changed. Ask the server instead:\n\n  %s\n",
                  invocation->db, line);
    }
    return store;
}

Store *command_open_to_read(const Invocation *invocation, Error *error) {
    return store_open(&(StoreOptions){.path = invocation->db, .mode = STORE_READ_ONLY}, error);
}

json_t *command_word_as_json(const char *word) {
    json_t *value = json_loads(word, JSON_DECODE_ANY, NULL);
    return value ? value : json_string(word);
}

void command_print_json(const json_t *result) {
    json_dumpf(result, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(DBL_DIG));
    putchar('\n');
}
