#include "core/data/input.h"

#include <string.h>

#include "core/base/times.h"
#include "core/data/live/record.h"

// ---- Checks

bool name_check(const char *field, const char *name, Error *error) {
    if (!name || !*name)
        return error_set(error, ERROR_INVALID, "%s is empty", field);
    size_t length = strlen(name);
    if (length > MAX_NAME_BYTES)
        return error_set(error, ERROR_INVALID, "%s has %zu bytes, and the limit is %d", field,
                         length, MAX_NAME_BYTES);
    return g_utf8_validate_len(name, length, NULL) ||
           error_set(error, ERROR_INVALID, "%s is not UTF-8 text", field);
}

static bool optional_name_check(const char *field, const char *name, Error *error) {
    return !name || !*name || name_check(field, name, error);
}

bool event_check(const EventInput *event, Time now, Error *error) {
    char text[TIME_TEXT_SIZE];
    if (event->time > now + MAX_TIME_AHEAD)
        return error_set(error, ERROR_INVALID,
                         "time %s is more than a day in the future; check the clock and the unit",
                         time_format(event->time, text));
    if (isinf(event->value))
        return error_set(error, ERROR_INVALID, "value is not a finite number");
    return name_check("user", event->user, error) && name_check("item", event->item, error) &&
           optional_name_check("type", event->type, error) &&
           optional_name_check("id", event->id, error) &&
           optional_name_check("request_id", event->request_id, error);
}

static bool value_check(const char *name, const Value *value, Error *error) {
    if (value->kind == VALUE_NUMBER && !isfinite(value->number))
        return error_set(error, ERROR_INVALID, "attribute \"%s\" is not a finite number", name);
    const char *const *texts;
    size_t count = value_texts(value, &texts), bytes = 0;
    for (size_t i = 0; i < count; i++) {
        bytes += strlen(texts[i]);
        if (!g_utf8_validate(texts[i], -1, NULL))
            return error_set(error, ERROR_INVALID, "attribute \"%s\" is not UTF-8 text", name);
    }
    if (count > MAX_LIST_LENGTH || bytes > MAX_TEXT_BYTES)
        return error_set(error, ERROR_INVALID,
                         "attribute \"%s\" is over the limit of %d values and %d bytes", name,
                         MAX_LIST_LENGTH, MAX_TEXT_BYTES);
    return true;
}

bool item_check(const ItemInput *item, Error *error) {
    if (!name_check("item", item->item, error))
        return false;
    size_t n_aliases = item->aliases ? g_strv_length((char **)item->aliases) : 0;
    if (item->n_attributes > MAX_ATTRIBUTES || n_aliases > MAX_LIST_LENGTH)
        return error_set(error, ERROR_INVALID,
                         "item \"%s\" is over the limit of %d attributes and %d aliases",
                         item->item, MAX_ATTRIBUTES, MAX_LIST_LENGTH);
    for (size_t i = 0; i < n_aliases; i++)
        if (!name_check("an alias", item->aliases[i], error))
            return false;
    for (size_t i = 0; i < item->n_attributes; i++) {
        const AttributeInput *attribute = &item->attributes[i];
        if (!name_check("an attribute's name", attribute->name, error) ||
            (!attribute->erase && !value_check(attribute->name, &attribute->value, error)))
            return false;
    }
    return true;
}

bool triple_check(const TripleInput *triple, Error *error) {
    return name_check("head", triple->head, error) &&
           name_check("relation", triple->relation, error) &&
           name_check("tail", triple->tail, error);
}

// ---- Which attributes make edges

// A name that holds one of these words is that of a label, a link, prose or a code.
static const char *const LABEL_WORDS[] = {
    "title",    "headline", "subtitle",  "image",    "images", "img",         "picture",
    "photo",    "poster",   "thumbnail", "url",      "urls",   "uri",         "link",
    "href",     "src",      "slug",      "handle",   "body",   "description", "summary",
    "overview", "synopsis", "plot",      "abstract", "html",   "sku",         "barcode",
    "isbn",     "ean",      "upc",       "gtin",     "price",  NULL};

// So is one made of these alone. "Product name" is a label, while "brand name" describes.
static const char *const ITEM_WORDS[] = {"name",    "label", "text", "content", "item",
                                         "product", "movie", "film", "book",    "display",
                                         "full",    "short", NULL};
static const char *const NAMING_WORDS[] = {"name", "text", NULL};

enum { LONGEST_DESCRIBING_TEXT = 120, MOST_DESCRIBING_WORDS = 12 };

// Reads the next word of "imageURL", "image_url" or "Image Src" in lower case, or returns false.
static bool next_word(const char **cursor, char *word, size_t size) {
    const char *c = *cursor;
    while (*c && !g_ascii_isalpha(*c) && (unsigned char)*c < 0x80)
        c++;
    size_t length = 0;
    for (; g_ascii_isalpha(*c) || (unsigned char)*c >= 0x80; c++) {
        if (length && g_ascii_isupper(*c) && g_ascii_islower(c[-1]))
            break;
        if (length < size - 1)
            word[length++] = g_ascii_tolower(*c);
    }
    word[length] = '\0';
    *cursor = c;
    return length;
}

bool name_describes(const char *name) {
    bool names_something = false, only_the_item = true;
    for (char word[32]; next_word(&name, word, sizeof word);) {
        if (g_strv_contains(LABEL_WORDS, word))
            return false;
        names_something |= g_strv_contains(NAMING_WORDS, word);
        only_the_item &= g_strv_contains(ITEM_WORDS, word);
    }
    return !(names_something && only_the_item);
}

static bool is_link(const char *text) {
    static const char *const ENDINGS[] = {".jpg",  ".jpeg", ".png", ".gif",  ".webp",
                                          ".avif", ".svg",  ".pdf", ".html", NULL};
    const char *ending = strrchr(text, '.');
    for (const char *const *known = ENDINGS; ending && *known; known++)
        if (g_ascii_strcasecmp(ending, *known) == 0)
            return true;
    return strstr(text, "://") || g_str_has_prefix(text, "//") || g_str_has_prefix(text, "www.") ||
           g_str_has_prefix(text, "data:");
}

bool text_describes(const char *text) {
    size_t spaces = 0;
    for (const char *c = text; *c; c++)
        spaces += *c == ' ';
    return g_utf8_strlen(text, -1) <= LONGEST_DESCRIBING_TEXT && spaces < MOST_DESCRIBING_WORDS &&
           !strchr(text, '\n') && !strstr(text, "</") && !is_link(text);
}

bool attribute_describes(const AttributeInput *attribute) {
    if (attribute->erase || attribute->describes != CHOICE_UNSAID)
        return !attribute->erase && attribute->describes == CHOICE_YES;
    const char *const *texts;
    size_t count = value_texts(&attribute->value, &texts);
    for (size_t i = 0; i < count; i++)
        if (!text_describes(texts[i]))
            return false;
    return count && name_describes(attribute->name);
}
