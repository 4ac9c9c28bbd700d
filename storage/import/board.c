#include "storage/import/board.h"

#include <pthread.h>

#include "core/base/times.h"

struct ImportBoard {
    pthread_mutex_t lock; // guards the array and its entries
    json_t *entries;
};

ImportBoard *import_board_new(void) {
    ImportBoard *board = g_new(ImportBoard, 1);
    *board = (ImportBoard){PTHREAD_MUTEX_INITIALIZER, json_array()};
    return board;
}

void import_board_free(ImportBoard *board) {
    json_decref(board->entries);
    g_free(board);
}

json_t *import_board_add(ImportBoard *board, const ImportOptions *options) {
    char started[TIME_TEXT_SIZE];
    json_t *entry = json_pack("{ss sb ss ss si sf}", "kind", IMPORT_KINDS[options->kind], "dry_run",
                              options->dry_run, "started", time_format(g_get_real_time(), started),
                              "stage", "surveying", "rows", 0, "progress", 0.0);
    pthread_mutex_lock(&board->lock);
    json_array_append_new(board->entries, entry);
    pthread_mutex_unlock(&board->lock);
    return entry;
}

void import_board_update(ImportBoard *board, json_t *entry, const char *stage, uint64_t rows,
                         double fraction) {
    pthread_mutex_lock(&board->lock);
    json_string_set(json_object_get(entry, "stage"), stage);
    json_integer_set(json_object_get(entry, "rows"), (json_int_t)rows);
    json_real_set(json_object_get(entry, "progress"), fraction);
    pthread_mutex_unlock(&board->lock);
}

void import_board_remove(ImportBoard *board, json_t *entry) {
    pthread_mutex_lock(&board->lock);
    size_t position = 0;
    while (json_array_get(board->entries, position) != entry)
        position++;
    json_array_remove(board->entries, position);
    pthread_mutex_unlock(&board->lock);
}

json_t *import_board_list(ImportBoard *board) {
    pthread_mutex_lock(&board->lock);
    json_t *copy = json_deep_copy(board->entries);
    pthread_mutex_unlock(&board->lock);
    return copy;
}
