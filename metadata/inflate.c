#include "metadata/inflate.h"

#include <libdeflate.h>

#include "base/memory.h"

enum { MAX_DEFLATE_RATIO = 1032 }; /* the format allows no more */

bool inflate_exactly(struct bytes deflated, uint32_t size, struct arena *arena, struct bytes *out)
{
    if (size / MAX_DEFLATE_RATIO > deflated.size)
        return false;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        memory_exhausted();
    uint8_t *data = arena_alloc(arena, size, 1);
    enum libdeflate_result result =
        libdeflate_deflate_decompress(inflater, deflated.data, deflated.size, data, size, NULL);
    libdeflate_free_decompressor(inflater);
    *out = (struct bytes){data, size};
    return result == LIBDEFLATE_SUCCESS;
}
