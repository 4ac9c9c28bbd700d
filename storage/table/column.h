// Reads a column's cells as ids, numbers or times.
//
// Most cells can mean one thing only, and cost no extra pass. At the first that can mean two, such
// as 01/02/2024, 1,500 or 17850.0, a second cursor reads the column until it settles the matter.
// A column that never does fails the file, with the option that would.
#pragma once

#include "storage/table/table.h"

typedef enum { DECIMAL_UNKNOWN, DECIMAL_POINT, DECIMAL_COMMA } Decimal;

// Set the first two, and the next two when the user did. Zero the rest.
typedef struct {
    const Table *table;
    size_t position;
    const char *time_format; // unix, excel, day-first, month-first, or one for strptime
    Decimal decimal;

    bool ids_surveyed;
    bool drops_point_zero; // every id ends in an unquoted ".0": whole numbers stored as floats
    bool has_iso_times;
    const char *found_time_format;
} Column;

static inline Cell column_cell(const Column *column) {
    return column->table->cells[column->position];
}

// True for no text, and for what databases and data frames write instead, such as NULL and NaN.
bool cell_is_empty(Cell cell);

// Each reads `cell`, which belongs to the column, and gives READ_NOTHING for an empty one.
// `id` lasts as long as the cell and `room`.
enum { ID_ROOM = 32 };
Reading column_id(Column *column, Cell cell, char room[ID_ROOM], const char **id, Error *error);
Reading column_number(Column *column, Cell cell, double *number, Error *error);
Reading column_time(Column *column, Cell cell, Time *time, Error *error);

// What was decided about the column, for a report; NULL when there was nothing to decide.
char *column_note(const Column *column);

// Whether text could be read as a number, as a number that stands for a time, or as a date that is
// not just digits.
bool text_is_number(const char *text);
bool text_is_timestamp(const char *text);
bool text_is_date(const char *text, const char *time_format);

// Reads true, yes, 1, active and the like, and their opposites, in any case.
bool text_as_flag(const char *text, bool *flag);
