/* shorten.h: cuts a long name down, so that it stays distinct and its brackets stay paired. */
#pragma once

#include "base/buffer.h"

enum { SHORTEST_LIMIT = 32 };

/* If more than `limit` bytes follow `start`, replaces their end with "..." and a hash of them all.
 * The limit is at least SHORTEST_LIMIT. */
void shorten(struct buffer *text, size_t start, size_t limit);
