#include "core/base/times.h"

#include <glib.h>
#include <math.h>
#include <string.h>
#include <time.h>

#define FIRST_SECOND INT64_C(-30610224000) // 1000-01-01T00:00:00Z
#define LAST_SECOND INT64_C(253402300799)  // 9999-12-31T23:59:59Z
enum { JULIAN_1970 = 719163 };             // that year's first day, as GDate counts

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " ");
}

// Digits after the sixth are dropped.
static const char *read_fraction(const char *text, Time *fraction) {
    if ((*text != '.' && *text != ',') || !g_ascii_isdigit(text[1]))
        return text;
    text++;
    for (Time unit = SECOND / 10; g_ascii_isdigit(*text); text++, unit /= 10)
        *fraction += (*text - '0') * unit;
    return text;
}

static const char *read_clock(const char *text, struct tm *parts, Time *fraction) {
    text = strptime(text + strspn(text, " ,Tt"), "%H:%M", parts);
    if (text && *text == ':')
        text = strptime(text, ":%S", parts);
    if (!text)
        return NULL;
    text = skip_spaces(read_fraction(text, fraction));
    bool afternoon = g_ascii_strncasecmp(text, "PM", 2) == 0;
    if (!afternoon && g_ascii_strncasecmp(text, "AM", 2) != 0)
        return text;
    if (parts->tm_hour > 12)
        return NULL;
    parts->tm_hour = parts->tm_hour % 12 + (afternoon ? 12 : 0);
    return text + 2;
}

// Zone names other than these are refused: "CST" and "IST" each mean several.
static const char *read_zone(const char *text, struct tm *parts) {
    text = skip_spaces(text);
    if (g_str_has_prefix(text, "UTC") || g_str_has_prefix(text, "GMT"))
        text += 3;
    else if (*text == 'Z' || *text == 'z')
        return text + 1;
    return *text ? strptime(text, "%z", parts) : text;
}

bool time_parse_format(const char *text, const char *format, Time *time) {
    struct tm parts = {.tm_mday = 1};
    Time fraction = 0;
    const char *rest = strptime(text, format, &parts);
    if (rest && *rest)
        rest = strpbrk(format, "HIRT") ? read_fraction(rest, &fraction)
                                       : read_clock(rest, &parts, &fraction);
    if (rest)
        rest = read_zone(rest, &parts);
    int year = parts.tm_year + 1900;
    // strptime takes "24" for the year 24, and the 31st of any month.
    if (!rest || *rest || year < 1000 ||
        !g_date_valid_dmy(parts.tm_mday, parts.tm_mon + 1, (GDateYear)year))
        return false;
    // timegm would take the C library's time-zone lock, and filters are parsed for every request.
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_dmy(&date, parts.tm_mday, parts.tm_mon + 1, (GDateYear)year);
    int64_t hours = 24 * ((int64_t)g_date_get_julian(&date) - JULIAN_1970) + parts.tm_hour;
    int64_t seconds = (hours * 60 + parts.tm_min) * 60 + parts.tm_sec - parts.tm_gmtoff;
    *time = seconds * SECOND + fraction;
    return seconds <= LAST_SECOND;
}

bool time_parse_iso(const char *text, Time *time) {
    return g_ascii_isdigit(*text) && time_parse_format(text, "%Y-%m-%d", time);
}

bool time_from_seconds(double seconds, Time *time) {
    if (!(seconds >= (double)FIRST_SECOND && seconds <= (double)LAST_SECOND))
        return false;
    double whole = floor(seconds);
    *time = (Time)whole * SECOND + llround((seconds - whole) * SECOND);
    return true;
}

bool time_parse(const char *text, Time *time) {
    if (text[strspn(text, "0123456789.")] != '\0')
        return time_parse_iso(text, time);
    char *end;
    double seconds = g_ascii_strtod(text, &end);
    return end != text && *end == '\0' && time_from_seconds(seconds, time);
}

char *time_format(Time time, char text[TIME_TEXT_SIZE]) {
    Time fraction = (time % SECOND + SECOND) % SECOND;
    time_t seconds = (time - fraction) / SECOND;
    struct tm parts;
    size_t length = strftime(text, TIME_TEXT_SIZE, "%FT%T", gmtime_r(&seconds, &parts));
    if (fraction % 1000 != 0)
        length += g_snprintf(text + length, TIME_TEXT_SIZE - length, ".%06d", (int)fraction);
    else if (fraction != 0)
        length += g_snprintf(text + length, TIME_TEXT_SIZE - length, ".%03d", (int)fraction / 1000);
    g_strlcpy(text + length, "Z", TIME_TEXT_SIZE - length);
    return text;
}

double seconds_since(int64_t began) {
    return (double)(g_get_monotonic_time() - began) / SECOND;
}
