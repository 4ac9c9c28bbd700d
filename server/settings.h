// The settings of a server. Each is one row in settings.c, which gives its flag, its KGREC_
// variable, its default, its range and its help. They never change once the server runs.
#pragma once

#include "server/commands/command.h"

// Every string and list belongs to the struct, and lists end with NULL.
typedef struct {
    char *db;
    char *listen;
    int64_t threads, job_threads;
    char *keys_file; // NULL for the database's name with ".keys"
    char *event_types;

    char **allow_origin, **public_fields, **browser_types;
    int64_t token_rate; // requests a second; 0 for no limit

    int64_t max_connections, max_upload_mb, idle_seconds;

    int64_t keep_versions, retrain_every, retrain_quiet; // the last two in seconds

    bool litestream, replica;
    char *primary; // its URL; may be NULL
    int64_t max_lag_seconds;
} Settings;

// Takes the place of command_parse. A flag wins over its variable.
bool settings_parse(Settings *settings, Invocation *invocation, Error *error);

void settings_clear(Settings *settings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Settings, settings_clear)
