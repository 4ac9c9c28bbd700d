// What the fuzz targets work on: a server in this process, on a copy of a stored database.
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "core/rank/query.h"
#include "server/app.h"
#include "storage/store.h"

typedef struct {
    App *app;
    Arena arena; // reset after each input
    Memo memo;
    int socket;     // a connection to the server, or -1
    size_t changes; // writes that have succeeded
    sqlite3 *spare; // another copy of the database, in memory, free to be spoilt

    char *folder;
    Settings settings;
    pthread_t thread;
    sem_t ready;
} Site;

Site *site_open(void);
void site_close(Site *site);

// A desk with the active model. The caller must be inside the live data.
Desk site_desk(Site *site, const View *view);

// Aborts with the error's message unless a call succeeded.
void must(bool succeeded, const Error *error);
