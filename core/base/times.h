// Times as text. A time with no zone is UTC, and a bare date is its midnight.
#pragma once

#include "core/base/types.h"

// RFC 3339 and its everyday relatives: "2024-03-01", "2024-03-01 14:30", "...T14:30:05.25+01:00".
bool time_parse_iso(const char *text, Time *time);

// The same, or Unix seconds such as "1709303405" and "1709303405.25".
bool time_parse(const char *text, Time *time);

// Text that starts as strptime's `format` says. Unless the format holds the time of day, that may
// follow in any usual form: "14:30", "2:30:05 PM", "14:30:05.25 +0100".
bool time_parse_format(const char *text, const char *format, Time *time);

// False outside the years 1000 to 9999, which is where Unix milliseconds land.
bool time_from_seconds(double seconds, Time *time);

// `began` is from g_get_monotonic_time().
double seconds_since(int64_t began);

// Writes RFC 3339 in UTC, with a fraction only where there is one. Returns `text`.
enum { TIME_TEXT_SIZE = 32 };
char *time_format(Time time, char text[TIME_TEXT_SIZE]);
