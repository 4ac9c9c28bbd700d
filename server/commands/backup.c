// kgrec backup and kgrec check
#include "storage/backup.h"

#include <inttypes.h>
#include <stdio.h>

#include "server/commands/command.h"

static void print_result(json_t *taken) {
    json_auto_t *result = taken;
    command_print_json(result);
}

static bool back_up(Invocation *invocation, Error *error) {
    if (!command_parse(invocation, NULL,
                       "A server may be running. To restore, serve the copy: kgrec serve --db FILE",
                       error))
        return false;
    const char *target = invocation->arguments[0];
    if (g_str_equal(target, "-"))
        return error_set(error, ERROR_INVALID, "a backup needs a file, not standard output");
    if (!backup_to_file(invocation->db, target, error))
        return false;
    g_autofree char *shown = g_filename_display_name(target);
    if (invocation->json)
        print_result(json_pack("{ss}", "backup", shown));
    else
        printf("Copied %s to %s\n", invocation->db, target);
    return true;
}

static bool check(Invocation *invocation, Error *error) {
    Checked checked;
    if (!command_parse(invocation, NULL, "It changes nothing, and a server may be running.",
                       error) ||
        !backup_check(invocation->db, &checked, error))
        return false;
    const Counts *counts = &checked.counts;
    if (invocation->json)
        print_result(json_pack("{sbsIsIsIsIsI}", "ok", true, "users", (json_int_t)counts->users,
                               "items", (json_int_t)counts->items, "events",
                               (json_int_t)counts->events, "triples", (json_int_t)counts->triples,
                               "versions", (json_int_t)checked.versions));
    else
        printf("%s is ok: %" PRIu64 " users, %" PRIu64 " items, %" PRIu64 " events, %" PRIu64
               " triples, %zu model versions\n",
               invocation->db, counts->users, counts->items, counts->events, counts->triples,
               checked.versions);
    return true;
}

const Command BACKUP_COMMAND = {
    .name = "backup",
    .usage = "FILE",
    .summary = "Copy one moment of the database, models included, to a new file.",
    .min_arguments = 1,
    .max_arguments = 1,
    .run = back_up,
};

const Command CHECK_COMMAND = {
    .name = "check",
    .summary = "Verify every page, event, item and stored model of a database.",
    .run = check,
};
