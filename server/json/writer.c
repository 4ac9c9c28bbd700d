// Numbers go through SQLite's printf, which takes half the time of the C library's.
#include "server/json/writer.h"

#include <math.h>
#include <sqlite3.h>
#include <string.h>

#include "core/base/times.h"

enum { FIRST_CAPACITY = 2048, NUMBER_SIZE = 32, LONGEST_ESCAPE = 6 };

// Where the next `room` bytes can go.
static char *reserve(JsonWriter *out, size_t room) {
    if (out->capacity - out->length < room) {
        out->capacity = MAX(2 * (out->length + room), FIRST_CAPACITY);
        char *bytes = arena_alloc(out->arena, out->capacity, 1);
        out->bytes = out->length ? memcpy(bytes, out->bytes, out->length) : bytes;
    }
    return out->bytes + out->length;
}

// Writes the comma and the key, and returns where a value of up to `room` bytes goes.
static char *begin_value(JsonWriter *out, const char *key, size_t room) {
    size_t key_length = key ? strlen(key) : 0;
    char *at = reserve(out, key_length + room + sizeof ",\"\":");
    if (out->after_value)
        *at++ = ',';
    if (key) {
        *at++ = '"';
        at = mempcpy(at, key, key_length);
        *at++ = '"';
        *at++ = ':';
    }
    return at;
}

static void end_value(JsonWriter *out, const char *end) {
    out->length = (size_t)(end - out->bytes);
    out->after_value = true;
}

static void put_raw(JsonWriter *out, const char *key, const char *bytes, size_t length) {
    end_value(out, mempcpy(begin_value(out, key, length), bytes, length));
}

static void append(JsonWriter *out, char c) {
    *reserve(out, 1) = c;
    out->length++;
}

void put_open(JsonWriter *out, const char *key, char bracket) {
    put_raw(out, key, &bracket, 1);
    out->after_value = false;
}

void put_close(JsonWriter *out, char bracket) {
    append(out, bracket);
    out->after_value = true;
}

void put_key(JsonWriter *out, const char *key) {
    put_text(out, NULL, key);
    append(out, ':');
    out->after_value = false;
}

void put_text(JsonWriter *out, const char *key, const char *text) {
    if (!text) {
        put_null(out, key);
        return;
    }
    char *at = begin_value(out, key, LONGEST_ESCAPE * strlen(text) + sizeof "\"\"");
    *at++ = '"';
    for (; *text; text++) {
        if ((unsigned char)*text < ' ') {
            at += g_snprintf(at, LONGEST_ESCAPE + 1, "\\u%04x", *text);
            continue;
        }
        if (*text == '"' || *text == '\\')
            *at++ = '\\';
        *at++ = *text;
    }
    *at++ = '"';
    end_value(out, at);
}

void put_integer(JsonWriter *out, const char *key, int64_t value) {
    char text[NUMBER_SIZE];
    sqlite3_snprintf(sizeof text, text, "%lld", (long long)value);
    put_raw(out, key, text, strlen(text));
}

void put_boolean(JsonWriter *out, const char *key, bool value) {
    const char *text = value ? "true" : "false";
    put_raw(out, key, text, strlen(text));
}

void put_null(JsonWriter *out, const char *key) {
    put_raw(out, key, "null", strlen("null"));
}

void put_time(JsonWriter *out, const char *key, Time time) {
    char text[TIME_TEXT_SIZE];
    put_text(out, key, time == NO_TIME ? NULL : time_format(time, text));
}

static void put_real(JsonWriter *out, const char *key, double value, int digits) {
    char text[NUMBER_SIZE];
    const char *number =
        isfinite(value) ? sqlite3_snprintf(sizeof text, text, "%.*g", digits, value) : "null";
    put_raw(out, key, number, strlen(number));
}

void put_float(JsonWriter *out, const char *key, float value) {
    put_real(out, key, value, FLT_DECIMAL_DIG);
}

void put_double(JsonWriter *out, const char *key, double value) {
    put_real(out, key, value, DBL_DIG);
}

void put_value(JsonWriter *out, const char *key, const Value *value) {
    switch (value->kind) {
    case VALUE_TEXT:
        put_text(out, key, value->text);
        break;
    case VALUE_NUMBER:
        put_double(out, key, value->number);
        break;
    case VALUE_TIME:
        put_time(out, key, value->time);
        break;
    case VALUE_BOOLEAN:
        put_boolean(out, key, value->boolean);
        break;
    case VALUE_LIST:
        put_open(out, key, '[');
        for (const char *const *text = value->list; *text; text++)
            put_text(out, NULL, *text);
        put_close(out, ']');
        break;
    }
}
