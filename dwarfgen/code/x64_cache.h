/* x64_cache.h: remembers decoded instructions, since a compiler uses the same ones over and over.
 */
#pragma once

#include "dwarfgen/code/insn.h"

struct x64_cache;

/* The same as decode_x64. `*cache` starts as NULL, and is released with free(). */
bool x64_cache_decode(struct x64_cache **cache, struct bytes code, uint64_t vaddr,
                      struct insn *out);
