// A 64-bit hash that stands for an id or a value where only repeats matter. A GHashTable holds it
// in the place of a pointer, so a survey keeps no text.
#pragma once

#include <glib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

static inline void *text_key(const char *text) {
    return GSIZE_TO_POINTER(XXH3_64bits(text, strlen(text)));
}
