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

typedef struct EventTypes EventTypes;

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
EventType event_types_find(const EventTypes *types, const char *name);

// "interest", "unwanted", "shown" or "rating".
const char *meaning_name(Meaning meaning);
