// What a file format gives to the table reader. Private to storage/table.
#pragma once

#include "storage/table/table.h"

struct Format {
    const char *name;
    // Whether a file that starts with this text is of the format. NULL for the last resort.
    bool (*matches)(const char *start);
    // Fills in the layout. It may use the cursor up.
    bool (*survey)(Table *table, Error *error);
    void *(*new_parser)(const Table *table);
    void (*free_parser)(void *parser);
    // Sets `line` and `cells`.
    Reading (*next)(Table *table, Error *error);
};

extern const Format DELIMITED_FORMAT, JSON_FORMAT, NTRIPLES_FORMAT;

// For formats with a row on each line: the next that is not blank, without its indent.
Reading table_next_line(Table *table, char **line, Error *error);
