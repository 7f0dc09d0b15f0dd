/* x64_cache.h: remembers decoded instructions, since a compiler uses the same ones over and over.
 */
#pragma once

#include "image/code/insn.h"

struct x64_cache;

/* To be released with free(). */
struct x64_cache *x64_cache_new(void);
/* The same as decode_x64, but gives the size, or zero. */
unsigned x64_cache_decode(struct x64_cache *cache, struct bytes code, uint64_t vaddr,
                          struct insn *out);
