/* x64_cache.h: remembers decoded instructions, since a compiler uses the same ones over and over.
 */
#pragma once

#include "image/code/insn.h"

struct x64_cache;

/* To be released with free(). */
struct x64_cache *x64_cache_new(void);
/* Decodes like decode_x64. Returns the instruction's size, or zero if it is not known. */
unsigned x64_cache_decode(struct x64_cache *cache, struct bytes code, uint64_t vaddr,
                          struct insn *out);
