// The imports that are running, so that one request can ask how another is getting on.
// Every function suits any thread.
#pragma once

#include <jansson.h>

#include "storage/import/options.h"

typedef struct ImportBoard ImportBoard;

ImportBoard *import_board_new(void);
void import_board_free(ImportBoard *board);

// The entry belongs to the board. Pass it to the next two functions, and use it for nothing else.
json_t *import_board_add(ImportBoard *board, const ImportOptions *options);
void import_board_update(ImportBoard *board, json_t *entry, const char *stage, uint64_t rows,
                         double fraction);
void import_board_remove(ImportBoard *board, json_t *entry);

// A copy of the entries, oldest first.
json_t *import_board_list(ImportBoard *board);
