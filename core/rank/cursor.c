// The text is base64 of 32-bit words: the items, and then their checksum.
#include "core/rank/cursor.h"

#define XXH_INLINE_ALL
#include <string.h>
#include <xxhash.h>

static Id checksum(const Id *items, size_t count) {
    return (Id)XXH3_64bits(items, count * sizeof *items);
}

static size_t text_length(size_t n_items) {
    return ((n_items + 1) * sizeof(Id) + 2) / 3 * 4;
}

static const char *seal(Id *words, size_t n_items, Arena *arena) {
    words[n_items] = checksum(words, n_items);
    char *text = arena_new(arena, char, text_length(n_items) + 8);
    int state = 0, saved = 0;
    size_t length = g_base64_encode_step((const guchar *)words, (n_items + 1) * sizeof(Id), false,
                                         text, &state, &saved);
    length += g_base64_encode_close(false, text + length, &state, &saved);
    text[length] = '\0';
    return text;
}

const char *cursor_write(Ids shown, const Page *page, Arena *arena) {
    size_t count = shown.count + page->count;
    if (!page->more || count > MAX_SHOWN)
        return NULL;
    Id *words = arena_new(arena, Id, count + 1);
    for (size_t i = 0; i < count; i++)
        words[i] = i < shown.count ? shown.ids[i] : page->items[i - shown.count].item;
    return seal(words, count, arena);
}

bool cursor_read(const char *text, Ids *shown, Arena *arena, Error *error) {
    size_t length = strlen(text);
    if (length <= text_length(MAX_SHOWN)) {
        Id *words = arena_new(arena, Id, length / 4 + 2);
        int state = 0;
        unsigned saved = 0;
        size_t n_words =
            g_base64_decode_step(text, length, (guchar *)words, &state, &saved) / sizeof(Id);
        if (n_words > 0 && strcmp(seal(words, n_words - 1, arena), text) == 0) {
            *shown = (Ids){n_words - 1, words};
            return true;
        }
    }
    return error_set(error, ERROR_INVALID,
                     "\"cursor\" is not one that this server gave. Send the \"next\" of the "
                     "previous reply unchanged, or leave it out for the first page.");
}
