// There is no index to keep current. An item's likes are read first, and its text only if they
// would earn it a place, so a search reads many titles only when few of them match.
#include "core/rank/item_search.h"

#include <math.h>
#include <string.h>

#include "core/rank/facts.h"

// strcasestr folds ASCII alone, so a word is also tried in the cases that titles usually have.
enum { MOST_SPELLINGS = 4 };

typedef struct {
    Titles titles;
    size_t n_words;
    char *spellings[MAX_SEARCH_WORDS][MOST_SPELLINGS + 1]; // each list ends with NULL
} Search;

static void add_word(Search *search, const char *word, Arena *arena) {
    char **spellings = search->spellings[search->n_words++];
    spellings[0] = arena_strdup(arena, word);
    if (g_str_is_ascii(word))
        return;
    g_autofree char *lower = g_utf8_strdown(word, -1), *upper = g_utf8_strup(word, -1);
    g_autofree char *initial = g_utf8_substring(upper, 0, 1);
    g_autofree char *capitalised = g_strconcat(initial, g_utf8_next_char(lower), NULL);
    spellings[1] = arena_strdup(arena, lower);
    spellings[2] = arena_strdup(arena, upper);
    spellings[3] = arena_strdup(arena, capitalised);
}

static bool holds_word(const char *text, char *const *spellings) {
    for (; text && *spellings; spellings++)
        if (strcasestr(text, *spellings))
            return true;
    return false;
}

static bool matches(const void *context, Id item) {
    const Search *search = context;
    const View *view = search->titles.view;
    const char *title = title_of(&search->titles, item), *id = view_node_name(view, item);
    for (size_t i = 0; i < search->n_words; i++)
        if (!holds_word(title, search->spellings[i]) && !holds_word(id, search->spellings[i]))
            return false;
    return view_is_item(view, item);
}

Ids item_search(const View *view, const char *text, size_t most, Arena *arena) {
    Search search = {.titles = titles_find(view)};
    char *rest = arena_strdup(arena, text);
    for (char *word; search.n_words < MAX_SEARCH_WORDS && (word = strsep(&rest, " \t"));)
        if (*word)
            add_word(&search, word, arena);

    Top top = top_new(most, (Mask){matches, &search}, arena);
    Id named = view_find_node(view, text);
    if (view_is_item(view, named))
        top_insert_allowed(&top, named, INFINITY);
    for (size_t i = 0, length = view_item_log_length(view); i < length; i++) {
        Id item = view_item_log(view, i);
        if (item != named)
            top_offer(&top, item, (float)view_popularity(view, item));
    }
    return (Ids){top.count, top_finish_ids(&top, arena)};
}
