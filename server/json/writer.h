// Writes JSON straight into an arena, for replies too hot to build as a jansson tree. It places the
// commas; the caller balances the brackets.
//
//     JsonWriter out = {.arena = request->arena};
//     put_open(&out, NULL, '{');
//     put_text(&out, "source", "model");
//     put_close(&out, '}');
//
// `key` names the member, and is NULL inside an array and at the top. It is copied unescaped, so a
// key that comes from data is written with put_key, followed by a value whose key is NULL.
#pragma once

#include <jansson.h>

#include "core/base/arena.h"
#include "core/data/view.h"

typedef struct {
    Arena *arena; // must not be rewound past a write while the writer is in use
    char *bytes;
    size_t length, capacity;
    bool after_value; // the next member needs a comma
} JsonWriter;

void put_open(JsonWriter *out, const char *key, char bracket);
void put_close(JsonWriter *out, char bracket);
void put_key(JsonWriter *out, const char *key);

void put_text(JsonWriter *out, const char *key, const char *text); // UTF-8; NULL writes null
void put_integer(JsonWriter *out, const char *key, int64_t value);
void put_boolean(JsonWriter *out, const char *key, bool value);
void put_null(JsonWriter *out, const char *key);
void put_time(JsonWriter *out, const char *key, Time time); // RFC 3339; NO_TIME writes null

// Both write null for a number that is not finite. A float reads back exactly. A double gets 15
// digits, so that a price of 19.99 comes back as it was typed.
void put_float(JsonWriter *out, const char *key, float value);
void put_double(JsonWriter *out, const char *key, double value);

void put_value(JsonWriter *out, const char *key, const Value *value); // an attribute's
