#include "storage/export/sheet.h"

#include <csv.h>
#include <errno.h>
#include <jansson.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "core/base/times.h"
#include "storage/table/table.h"

enum { FULL_BYTES = 64 << 10 };

Sheet sheet_new(FILE *out) {
    return (Sheet){out, g_string_new("")};
}

void sheet_clear(Sheet *sheet) {
    g_string_free(sheet->rows, TRUE);
}

// Every cell ends with a comma, and sheet_end_row replaces the last.
void sheet_word(Sheet *sheet, const char *word) {
    if (word)
        g_string_append(sheet->rows, word);
    g_string_append_c(sheet->rows, ',');
}

void sheet_end_row(Sheet *sheet) {
    sheet->rows->str[sheet->rows->len - 1] = '\n';
}

void sheet_text(Sheet *sheet, const char *text) {
    if (text) {
        g_autofree char *guarded =
            table_looks_like_formula(text) ? g_strconcat("'", text, NULL) : NULL;
        const char *cell = guarded ? guarded : text;
        size_t start = sheet->rows->len, length = strlen(cell), room = 2 * length + 2;
        g_string_set_size(sheet->rows, start + room);
        g_string_truncate(sheet->rows,
                          start + csv_write(sheet->rows->str + start, room, cell, length));
    }
    sheet_word(sheet, NULL);
}

void sheet_number(Sheet *sheet, double number) {
    if (number > 0 && number < INT_MAX && number == (int)number) { // ranks, quantities and stars
        char digits[16];
        snprintf(digits, sizeof digits, "%d", (int)number);
        sheet_word(sheet, digits);
        return;
    }
    char text[G_ASCII_DTOSTR_BUF_SIZE] = "";
    // Fifteen digits give 0.1 back as it was typed; seventeen give back anything.
    if (!isnan(number) &&
        g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.15g", number), NULL) != number)
        g_ascii_dtostr(text, sizeof text, number);
    sheet_word(sheet, text);
}

void sheet_float(Sheet *sheet, float number) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    sheet_word(sheet, isnan(number) ? NULL : g_ascii_formatd(text, sizeof text, "%.9g", number));
}

void sheet_time(Sheet *sheet, Time time) {
    char text[TIME_TEXT_SIZE];
    sheet_word(sheet, time == NO_TIME ? NULL : time_format(time, text));
}

void sheet_list(Sheet *sheet, const char *const *list) {
    json_auto_t *array = json_array();
    for (; *list; list++)
        json_array_append_new(array, json_string(*list));
    g_autofree char *text = json_dumps(array, JSON_COMPACT);
    sheet_text(sheet, text);
}

bool sheet_is_full(const Sheet *sheet) {
    return sheet->rows->len >= FULL_BYTES;
}

bool sheet_flush(Sheet *sheet, Error *error) {
    if (fwrite(sheet->rows->str, 1, sheet->rows->len, sheet->out) != sheet->rows->len)
        return error_set(error, ERROR_FAILED, "cannot write the export: %s", g_strerror(errno));
    g_string_truncate(sheet->rows, 0);
    return true;
}
