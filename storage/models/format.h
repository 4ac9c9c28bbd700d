// What saving and loading a version agree on. storage/versions.h describes the format.
#pragma once

#include <jansson.h>
#include <stdint.h>

enum { VERSION_FORMAT = 1, VALUE_BYTES = 4 };

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "values are stored as they lie in memory");

// Covers the list of arrays, and the record's model and options: all that loading relies on.
uint32_t version_checksum(const char *shapes, const json_t *record);
