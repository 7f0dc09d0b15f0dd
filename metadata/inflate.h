/* inflate.h: the raw deflate data in which assemblies embed PDBs, and PDBs embed sources. */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"

/* False unless `deflated` inflates to exactly `size` bytes, which then live in the arena. */
bool inflate_exactly(struct bytes deflated, uint32_t size, struct arena *arena, struct bytes *out);
