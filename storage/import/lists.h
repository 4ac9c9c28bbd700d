// Lists inside a cell.
#pragma once

#include "core/base/arena.h"
#include "core/base/types.h"

// Whether the text is a list in brackets, as JSON, Python and PostgreSQL write one.
bool list_is_bracketed(const char *text);

// Whether it is ["a"], ['a'] or [], which unlike [Unknown] cannot be plain text.
bool list_is_certain(const char *text);

// Appends the elements of such a list, or else the pieces between the `separator`s, to `elements`.
// A separator of 0 leaves the text whole. The text of the elements is the arena's.
void list_split(const char *text, char separator, Arena *arena, GPtrArray *elements);

// Appends "Clothing" for each path such as "Clothing > Hats". Returns whether there was any.
bool list_add_ancestors(GPtrArray *elements, Arena *arena);
