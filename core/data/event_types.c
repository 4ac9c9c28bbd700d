#include "core/data/event_types.h"

#include <math.h>
#include <string.h>

static const char DEFAULTS[] =
    "impression:shown,impressions:shown,"
    "dislike:unwanted,disliked:unwanted,refund:unwanted,refunds:unwanted,refunded:unwanted,"
    "return:unwanted,returns:unwanted,returned:unwanted,"
    "cancel:unwanted,cancelled:unwanted,canceled:unwanted,cancellation:unwanted,"
    "chargeback:unwanted,credit note:unwanted,order_refunded:unwanted,order_cancelled:unwanted,"
    "rating:rating,ratings:rating,rate:rating,rated:rating,"
    // Google Analytics and Segment
    "view_item_list:shown,view_promotion:shown,product list viewed:shown,promotion viewed:shown,"
    "remove_from_cart:unwanted,product removed:unwanted,product removed from wishlist:unwanted,"
    "order refunded:unwanted,order cancelled:unwanted";

static const char *const MEANINGS[] = {[MEANS_INTEREST] = "interest",
                                       [MEANS_UNWANTED] = "unwanted",
                                       [MEANS_SHOWN] = "shown",
                                       [MEANS_RATING] = "rating"};

enum { LARGEST_NUMBER = 1000 * 1000 * 1000, LONGEST_SEEN_DAYS = 100 * 365 };

const char *meaning_name(Meaning meaning) {
    return MEANINGS[meaning];
}

uint32_t event_types_rule(const EventTypes *types, const char *name) {
    for (uint32_t row = 1; name && row < types->count; row++)
        if (g_ascii_strcasecmp(types->names[row], name) == 0)
            return row;
    return 0;
}

static EventType *add_row(EventTypes *types, const char *name) {
    types->names = g_renew(char *, types->names, types->count + 2);
    types->rows = g_renew(EventType, types->rows, types->count + 1);
    types->names[types->count] = g_strdup(name);
    types->names[types->count + 1] = NULL;
    types->rows[types->count] = (EventType){MEANS_INTEREST, .weight = 1, .seen_for = FOR_GOOD};
    return &types->rows[types->count++];
}

// Returns what follows the number, or NULL when there is none in range.
static const char *read_number(const char *text, double *number) {
    char *end;
    *number = g_ascii_strtod(text, &end);
    return end != text && *number >= 0 && *number <= LARGEST_NUMBER ? end : NULL;
}

static bool read_float(const char *text, float *value) {
    double number;
    const char *rest = read_number(text, &number);
    *value = rest ? (float)number : 0;
    return rest && !*rest;
}

static bool read_duration(const char *text, Time *duration) {
    static const char UNITS[] = "smhd";
    static const Time LENGTHS[] = {SECOND, 60 * SECOND, 3600 * SECOND, DAY};
    if (g_str_equal(text, "forever") || g_str_equal(text, "0")) {
        *duration = *text == '0' ? 0 : FOR_GOOD;
        return true;
    }
    double number;
    const char *rest = read_number(text, &number);
    const char *unit = rest && strlen(rest) == 1 ? strchr(UNITS, *rest) : NULL;
    if (unit)
        *duration = (Time)fmin(number * (double)LENGTHS[unit - UNITS], LONGEST_SEEN_DAYS * DAY);
    return unit;
}

static bool read_setting(EventType *type, const char *text, bool *seen_given) {
    for (Meaning meaning = 0; meaning < G_N_ELEMENTS(MEANINGS); meaning++)
        if (g_str_equal(text, MEANINGS[meaning])) {
            type->meaning = meaning;
            if (!*seen_given)
                type->seen_for = meaning == MEANS_SHOWN ? 0 : FOR_GOOD;
            return true;
        }
    if (g_str_has_prefix(text, "weight="))
        return read_float(strchr(text, '=') + 1, &type->weight);
    if (g_str_has_prefix(text, "scale=")) {
        type->meaning = MEANS_RATING;
        return read_float(strchr(text, '=') + 1, &type->scale);
    }
    *seen_given = true;
    return g_str_has_prefix(text, "seen=") && read_duration(strchr(text, '=') + 1, &type->seen_for);
}

static bool read_rule(EventTypes *types, const char *text, Error *error) {
    g_auto(GStrv) parts = g_strsplit(text, ":", -1);
    if (!*g_strstrip(parts[0]) || !parts[1])
        return error_set(error, ERROR_INVALID,
                         "event types: \"%s\" needs a name and a setting, as in purchase:weight=3",
                         text);
    uint32_t row = event_types_rule(types, parts[0]);
    EventType *type = row ? &types->rows[row] : add_row(types, parts[0]);
    bool seen_given = false;
    for (char **part = parts + 1; *part; part++)
        if (!read_setting(type, g_strstrip(*part), &seen_given))
            return error_set(error, ERROR_INVALID,
                             "event types: cannot read \"%s\" in \"%s\"; write interest, unwanted, "
                             "shown, rating, weight=NUMBER, scale=NUMBER, or seen= with 0, forever "
                             "or a length such as 30d",
                             *part, text);
    return true;
}

EventTypes *event_types_parse(const char *text, Error *error) {
    g_autoptr(EventTypes) types = g_new0(EventTypes, 1);
    add_row(types, "");
    g_autofree char *all = g_strconcat(DEFAULTS, ",", text, NULL);
    g_auto(GStrv) rules = g_strsplit(all, ",", -1);
    for (char **rule = rules; *rule; rule++)
        if (*g_strstrip(*rule) && !read_rule(types, *rule, error))
            return NULL;
    return g_steal_pointer(&types);
}

void event_types_free(EventTypes *types) {
    g_strfreev(types->names);
    g_free(types->rows);
    g_free(types);
}
