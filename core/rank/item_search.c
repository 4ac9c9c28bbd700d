// There is no index to keep current. An item's likes are read first, and its text only if they
// would earn it a place, so a search reads many titles only when few of them match.
#include "core/rank/item_search.h"

#include <math.h>
#include <string.h>

#include "core/rank/facts.h"

// Comparing folds ASCII alone, so a word is also tried in the cases that titles usually have.
enum { MOST_SPELLINGS = 4 };

typedef struct {
    size_t n_spellings;
    const char *spellings[MOST_SPELLINGS]; // their ASCII in lower case
    char starts[2 * MOST_SPELLINGS + 1];   // the bytes with which a match can start
} Word;

typedef struct {
    Titles titles;
    size_t n_words;
    Word words[MAX_SEARCH_WORDS];
} Search;

static void add_spelling(Word *word, const char *text, Arena *arena) {
    g_autofree char *folded = g_ascii_strdown(text, -1);
    word->starts[2 * word->n_spellings] = folded[0];
    word->starts[2 * word->n_spellings + 1] = g_ascii_toupper(folded[0]);
    word->spellings[word->n_spellings++] = arena_strdup(arena, folded);
}

static Word word_new(const char *text, Arena *arena) {
    Word word = {0};
    add_spelling(&word, text, arena);
    if (g_str_is_ascii(text))
        return word;
    g_autofree char *lower = g_utf8_strdown(text, -1), *upper = g_utf8_strup(text, -1);
    g_autofree char *initial = g_utf8_substring(upper, 0, 1);
    g_autofree char *capitalised = g_strconcat(initial, g_utf8_next_char(lower), NULL);
    add_spelling(&word, lower, arena);
    add_spelling(&word, upper, arena);
    add_spelling(&word, capitalised, arena);
    return word;
}

static bool starts_with(const char *text, const char *spelling) {
    for (; *spelling; text++, spelling++)
        if ((g_ascii_isupper(*text) ? *text - 'A' + 'a' : *text) != *spelling)
            return false;
    return true;
}

// strcasestr prepares its word afresh at each call, which costs several times a short title's scan.
static bool holds_word(const char *text, const Word *word) {
    for (; text && (text = strpbrk(text, word->starts)); text++)
        for (size_t i = 0; i < word->n_spellings; i++)
            if (starts_with(text, word->spellings[i]))
                return true;
    return false;
}

static bool matches(const void *context, Id item) {
    const Search *search = context;
    const View *view = search->titles.view;
    const char *title = title_of(&search->titles, item), *id = view_node_name(view, item);
    for (size_t i = 0; i < search->n_words; i++)
        if (!holds_word(title, &search->words[i]) && !holds_word(id, &search->words[i]))
            return false;
    return view_is_item(view, item);
}

Ids item_search(const View *view, const char *text, size_t most, Arena *arena) {
    Search search = {.titles = titles_find(view)};
    char *rest = arena_strdup(arena, text);
    for (char *word; search.n_words < MAX_SEARCH_WORDS && (word = strsep(&rest, " \t"));)
        if (*word)
            search.words[search.n_words++] = word_new(word, arena);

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
