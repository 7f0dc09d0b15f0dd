#include "profile/gzip.h"

#include <libdeflate.h>

#include "base/memory.h"

struct buffer gzip(struct bytes plain)
{
    struct buffer packed = {0};
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(6);
    if (!compressor)
        memory_exhausted();
    size_t room = libdeflate_gzip_compress_bound(compressor, plain.size);
    buffer_reserve(&packed, room);
    packed.size = libdeflate_gzip_compress(compressor, plain.data, plain.size, packed.data, room);
    libdeflate_free_compressor(compressor);
    return packed;
}
