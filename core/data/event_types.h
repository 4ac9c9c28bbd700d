// What each type of event means. Events are stored as given, and read through this table.
#pragma once

#include "core/base/error.h"
#include "core/base/types.h"

typedef enum {
    MEANS_INTEREST,
    MEANS_UNWANTED, // seen but not wanted
    MEANS_SHOWN,    // an impression
    MEANS_RATING,   // unwanted when its value is below half the scale and not 0; else interest
} Meaning;

#define FOR_GOOD INT64_MAX

typedef struct {
    Meaning meaning;
    float weight;  // of the interest that it shows
    float scale;   // the top rating, or 0 to take it from the data
    Time seen_for; // how long the item then counts as seen
} EventType;

// Set by an import's min_value, and overrules the rating scale.
typedef enum { VERDICT_NONE, VERDICT_WANTED, VERDICT_UNWANTED } Verdict;

// What one event of the type means, which is never MEANS_RATING. `usual_scale` serves a rating type
// that has no scale of its own.
static inline Meaning event_meaning(const EventType *type, double value, Verdict verdict,
                                    float usual_scale) {
    if (type->meaning == MEANS_SHOWN || type->meaning == MEANS_UNWANTED)
        return type->meaning;
    bool unwanted = verdict == VERDICT_UNWANTED;
    if (type->meaning == MEANS_RATING && verdict == VERDICT_NONE)
        unwanted = value != 0 && value < (type->scale > 0 ? type->scale : usual_scale) / 2;
    return unwanted ? MEANS_UNWANTED : MEANS_INTEREST;
}

// Row 0 serves every type that has no rule of its own.
typedef struct {
    uint32_t count;
    char **names;
    EventType *rows;
} EventTypes;

#define EVENT_TYPES_HELP                                                                           \
    "What event types mean, as in purchase:weight=3:seen=30d,view:seen=0,skip:unwanted,"           \
    "stars:rating:scale=10"

// `text` lists types with commas. After each name come, with colons and in any order, a meaning
// (interest, unwanted, shown, rating), weight=NUMBER, scale=NUMBER, and seen=0, seen=forever or a
// number with s, m, h or d. What it leaves unsaid keeps its default, so "" gives the defaults.
EventTypes *event_types_parse(const char *text, Error *error);
void event_types_free(EventTypes *types);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EventTypes, event_types_free)

// Names match whatever their ASCII case. NULL or "" is an event with no type.
uint32_t event_types_rule(const EventTypes *types, const char *name);

// "interest", "unwanted", "shown" or "rating".
const char *meaning_name(Meaning meaning);
