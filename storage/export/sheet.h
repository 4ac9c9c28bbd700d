// Writes CSV that the table reader takes back unchanged and that a spreadsheet will not run.
// Rows gather in memory until they are flushed, so the caller chooses when to wait for the output.
#pragma once

#include <stdio.h>

#include "core/base/error.h"
#include "core/base/types.h"

typedef struct {
    FILE *out;
    GString *rows;
} Sheet;

Sheet sheet_new(FILE *out);
void sheet_clear(Sheet *sheet);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sheet, sheet_clear)

// Each writes one cell, which is empty for NULL, NaN and NO_TIME.
void sheet_text(Sheet *sheet, const char *text); // always quoted
void sheet_word(Sheet *sheet, const char *word); // the program's own, as it is
void sheet_number(Sheet *sheet, double number);
void sheet_float(Sheet *sheet, float number);
void sheet_time(Sheet *sheet, Time time);
void sheet_list(Sheet *sheet, const char *const *list); // as a JSON array

void sheet_end_row(Sheet *sheet);

// Whether enough has gathered to be worth a flush.
bool sheet_is_full(const Sheet *sheet);
bool sheet_flush(Sheet *sheet, Error *error);
