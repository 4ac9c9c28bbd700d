#include "core/rank/sentence.h"

#include <string.h>

// A name is matched by how it starts, so that "purchase" covers "Purchased" too.
typedef struct {
    const char *stem, *words;
} Phrase;

// By event type. The last stands for any other.
static const Phrase VERBS[] = {
    {"purchase", "bought"},    {"buy", "bought"},         {"order", "bought"},
    {"transaction", "bought"}, {"watch", "watched"},      {"view", "viewed"},
    {"click", "looked at"},    {"listen", "listened to"}, {"play", "played"},
    {"read", "read"},          {"cart", "picked"},        {"add", "picked"},
    {"save", "saved"},         {"bookmark", "saved"},     {"", "liked"},
};

// By the relation through which two items share a neighbour.
static const Phrase SHARED[] = {
    {"direct", "also directed by "},
    {"actor", "also with "},
    {"cast", "also with "},
    {"starring", "also starring "},
    {"author", "also by "},
    {"artist", "also by "},
    {"writ", "also written by "},
    {"compos", "also composed by "},
    {"producer", "also produced by "},
    {"publisher", "also published by "},
    {"brand", "also from "},
    {"vendor", "also from "},
    {"manufacturer", "also from "},
    {"tag", "also tagged "},
    {"genre", "also in the genre "},
    {"categor", "also in the category "},
    {"series", "also in the series "},
    {"franchise", "also in the series "},
    {"collection", "also in the collection "},
    {"", NULL},
};

static size_t find_phrase(const Phrase *phrases, const char *name) {
    size_t i = 0;
    while (phrases[i].stem[0] &&
           (phrases[i].stem[0] != g_ascii_tolower(name[0]) ||
            g_ascii_strncasecmp(phrases[i].stem, name, strlen(phrases[i].stem)) != 0))
        i++;
    return i;
}

static const char *verb_for(Speaker *speaker, Id item) {
    uint32_t *chosen = key_table_at(&speaker->verbs, item);
    if (!*chosen) {
        const char *type = speaker->user == NO_ID
                               ? NULL
                               : view_interest_type(speaker->titles.view, speaker->user, item);
        *chosen = 1 + (uint32_t)find_phrase(VERBS, type ? type : "");
    }
    return VERBS[*chosen - 1].words;
}

// The last part of a name such as "music.artist.origin" or "http://schema.org/author".
static const char *short_name(const Speaker *speaker, Id relation) {
    const char *name = view_relation_name(speaker->titles.view, relation);
    for (const char *at = name; *at; at++)
        if ((*at == '.' || *at == '/' || *at == '#') && at[1])
            name = at + 1;
    return name;
}

static const char *relation_words(const Speaker *speaker, Id relation) {
    return g_strdelimit(arena_strdup(speaker->arena, short_name(speaker, relation)), "_", ' ');
}

static const char *label(const Speaker *speaker, Id node) {
    const char *title = title_of(&speaker->titles, node);
    return title ? title : view_node_name(speaker->titles.view, node);
}

typedef struct {
    size_t count;
    const char *parts[8 + 2 * MAX_STEPS];
} Words;

static void say_all(Words *words, const char *const *parts) {
    while (*parts)
        words->parts[words->count++] = *parts++;
}
#define say(words, ...) say_all(words, (const char *const[]){__VA_ARGS__, NULL})

static const char *join(const Words *words, Arena *arena) {
    size_t length = 0;
    for (size_t i = 0; i < words->count; i++)
        length += strlen(words->parts[i]);
    char *text = arena_new(arena, char, length + 1), *end = text;
    for (size_t i = 0; i < words->count; i++)
        end = stpcpy(end, words->parts[i]);
    return text;
}

static void say_one_step(const Speaker *speaker, Edge step, Words *words) {
    if (step.relation == ALSO_LIKED)
        say(words, ", and people who like it also like this");
    else
        say(words, ", which is linked to this by \"", relation_words(speaker, step.relation), "\"");
}

static bool shares_a_value(const Reason *reason) {
    const Edge *steps = reason->steps;
    return reason->n_steps == 2 && steps[0].relation == steps[1].relation &&
           steps[0].relation != ALSO_LIKED && !steps[0].backward && steps[1].backward;
}

static void say_shared_value(const Speaker *speaker, Edge step, Words *words) {
    const char *phrase = SHARED[find_phrase(SHARED, short_name(speaker, step.relation))].words;
    if (phrase)
        say(words, ", ", phrase, label(speaker, step.node));
    else
        say(words, ", which has the same ", relation_words(speaker, step.relation), ": ",
            label(speaker, step.node));
}

static void say_chain(const Speaker *speaker, const Reason *reason, Words *words) {
    size_t n_between = reason->n_steps - 1;
    for (size_t i = 0; i < n_between; i++) {
        const char *joint = i + 1 < n_between ? ", " : " and ";
        say(words, i ? joint : ", which is linked to this through ",
            label(speaker, reason->steps[i].node));
    }
}

const char *sentence_for(Speaker *speaker, const Reason *reason) {
    Words words = {0};
    if (speaker->of_likeness)
        say(&words, "Similar to ");
    else
        say(&words, "Because you ", verb_for(speaker, reason->from), " ");
    say(&words, label(speaker, reason->from));
    if (reason->n_steps == 1)
        say_one_step(speaker, reason->steps[0], &words);
    else if (shares_a_value(reason))
        say_shared_value(speaker, reason->steps[0], &words);
    else
        say_chain(speaker, reason, &words);
    return join(&words, speaker->arena);
}
