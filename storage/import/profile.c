#include "storage/import/profile.h"

#include <string.h>

#include "core/data/input.h"
#include "storage/import/key.h"
#include "storage/import/lists.h"
#include "storage/import/names.h"

// Parsing a cell in every way is slow, so after the first ones each STRIDE-th stands for the rest.
// The stride is a prime, which keeps it out of step with rows that repeat a pattern.
enum { ALL_PARSED = 500, STRIDE = 53, SAMPLED_VALUES = 50000 };

// Digits that a number would not keep: postcodes, barcodes.
static bool is_code(const char *text) {
    size_t digits = strspn(text, "0123456789");
    return (*text == '0' && digits > 1) || (digits >= 12 && !text[digits]);
}

// How WooCommerce and Magento sell a product, which says nothing of what it is.
static bool is_shop_kind(const char *text) {
    static const char *const KINDS[] = {"simple",  "variable", "variation",    "grouped", "bundle",
                                        "virtual", "external", "configurable", NULL};
    g_autofree char *first = g_strndup(text, strcspn(text, ","));
    return g_strv_contains(KINDS, first);
}

// Unlike "active", "1" or "F", these are answers under any name.
static bool is_yes_or_no(const char *text) {
    static const char *const WORDS[] = {"true",   "false", "yes",  "no", "wahr",
                                        "falsch", "ja",    "nein", NULL};
    return text_is_among(text, WORDS);
}

// WordPress exports "Home &amp; Garden", whose semicolon separates nothing.
static bool has_html_entity(const char *text) {
    return strstr(text, "&amp;") || strstr(text, "&gt;") || strstr(text, "&#");
}

// A list is as long as it likes: its first element speaks for it.
static bool cell_describes(const char *text) {
    if (!list_is_bracketed(text) && !strchr(text, '|'))
        return !g_str_has_prefix(text, "{\"") && text_describes(text);
    const char *start = text + strspn(text, "[{'\"");
    g_autofree char *first = g_strndup(start, strcspn(start, "|,'\"]}"));
    return text_describes(first);
}

static void parse_cell(Profile *profile, const Column *column, const char *text, uint64_t weight) {
    bool flag, is_number = text_is_number(text);
    profile->some_flags += weight * text_as_flag(text, &flag);
    profile->numbers += weight * (is_number && !is_code(text));
    profile->timestamps += weight * (is_number && text_is_timestamp(text));
    profile->dates += weight * (!is_number && text_is_date(text, column->time_format));
    profile->describing += weight * cell_describes(text);
}

void profile_add(Profile *profile, const Column *column, const char *text, bool is_first) {
    bool flag, is_flag = profile->flags == profile->filled && text_as_flag(text, &flag);
    profile->flags += is_flag;
    profile->booleans += is_flag && is_yes_or_no(text);
    profile->shop_kinds += profile->shop_kinds == profile->filled && is_shop_kind(text);
    profile->bracketed += list_is_bracketed(text);
    profile->with_bar += strchr(text, '|') != NULL;
    profile->with_semicolon += strchr(text, ';') && !has_html_entity(text);
    profile->with_comma += strchr(text, ',') != NULL;
    if (++profile->filled <= ALL_PARSED)
        parse_cell(profile, column, text, 1);
    else if (profile->filled % STRIDE == 0)
        parse_cell(profile, column, text, STRIDE);
    if (!is_first || profile->sampled == SAMPLED_VALUES)
        return;
    if (profile->sampled++ == 0)
        profile->distinct = g_hash_table_new(NULL, NULL);
    g_hash_table_add(profile->distinct, text_key(text));
}

void profile_clear(Profile *profile) {
    g_clear_pointer(&profile->distinct, g_hash_table_unref);
}

bool profile_is_unique(const Profile *profile) {
    return profile->sampled >= 3 &&
           g_hash_table_size(profile->distinct) > profile->sampled * 95 / 100;
}
