// The server's own bookkeeping: jobs and named settings.
#pragma once

#include <jansson.h>

#include "storage/store.h"

// Runs one statement on the writer thread, in a transaction of its own.
bool store_run(Store *store, const char *sql, const SqlValue *arguments, Error *error);

// A job's record has its "id". Saving forgets all but the newest JOBS_KEPT.
enum { JOBS_KEPT = 200 };
bool job_save(Store *store, const json_t *record, Error *error);
json_t *jobs_load(Store *store, Error *error); // oldest first

bool setting_save(Store *store, const char *name, const json_t *object, Error *error);
json_t *setting_load(sqlite3 *db, const char *name, Error *error); // {} when there is none
