/* strings.h: the text of a managed string in a target. */
#pragma once

#include "inspect/target.h"

/* Longer strings are cut, and end in "...". */
enum { STRING_LENGTH_LIMIT = 16384 };

/* A string's text in UTF-8, or NULL if no string can be read at this address. A zero character and
 * a lone surrogate become U+FFFD. */
const char *object_string(struct target *target, uint64_t object, struct arena *arena);
