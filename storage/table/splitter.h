// Cuts delimited text into rows of cells. Private to storage/table.
#pragma once

#include "storage/table/table.h"

#include <csv.h>

typedef struct {
    // The current row.
    uint64_t line;
    size_t count;
    Cell cells[MAX_COLUMNS + 1]; // one more, so that too wide a row shows

    const char *separator;
    size_t separator_length;
    struct csv_parser csv;
    GStringChunk *texts; // of the cells that libcsv read
    bool quoted, row_ended;
} Splitter;

Splitter *splitter_new(const char *separator);
void splitter_free(Splitter *splitter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Splitter, splitter_free)

// The next row that has a cell with text in it.
Reading splitter_next(Splitter *splitter, TextSource *source, Error *error);
