// A cursor lists the items that earlier pages held, so that the server keeps nothing.
//
// It holds their numbers and nothing else. One that was cut or edited fails its checksum, and one
// that is forged can only leave items out of its forger's own reply, as `exclude` can.
#pragma once

#include "core/base/error.h"
#include "core/rank/query.h"

enum { MAX_SHOWN = 1000 };

// For the page after `page`. NULL when there is none, or when over MAX_SHOWN items have been shown.
const char *cursor_write(Ids shown, const Page *page, Arena *arena);

bool cursor_read(const char *text, Ids *shown, Arena *arena, Error *error);
