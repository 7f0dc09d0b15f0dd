#include "dwarfgen/code/x64_cache.h"

enum { LENGTH_BITS = 16, ENTRY_BITS = 13 };

/* An instruction's length is not known before it is decoded, so it is guessed from the first three
 * bytes. A wrong guess only misses: no instruction is the start of another. */
struct x64_cache {
    uint8_t lengths[1 << LENGTH_BITS];
    struct entry {
        uint64_t bytes;
        struct insn insn;
    } entries[1 << ENTRY_BITS];
};

static size_t place(uint64_t bytes, unsigned bits)
{
    return bytes * 0x9e3779b97f4a7c15U >> (64 - bits); /* 2^64 / golden ratio */
}

static uint64_t first_bytes(uint64_t word, unsigned count)
{
    return count < 8 ? word & (((uint64_t)1 << 8 * count) - 1) : word;
}

bool x64_cache_decode(struct x64_cache **cache, struct bytes code, uint64_t vaddr, struct insn *out)
{
    if (!*cache)
        *cache = memory_zeroed(1, sizeof **cache);
    struct cursor c = cursor_at(code, 0);
    uint64_t word = code.size >= 8 ? cursor_u64(&c) : cursor_uint(&c, code.size);
    uint8_t *length = &(*cache)->lengths[place(first_bytes(word, 3), LENGTH_BITS)];
    uint64_t bytes = first_bytes(word, *length);
    const struct entry *entry = &(*cache)->entries[place(bytes, ENTRY_BITS)];

    if (*length && entry->insn.size == *length && entry->bytes == bytes && *length <= code.size) {
        uint64_t distance = vaddr - entry->insn.vaddr;
        *out = entry->insn;
        out->vaddr = vaddr;
        out->target += out->target ? distance : 0;
        out->value =
            (int64_t)((uint64_t)out->value + (out->operation == OP_SET_ADDRESS ? distance : 0));
        return true;
    }
    if (!decode_x64(code, vaddr, out))
        return false;
    *length = out->size;
    bytes = first_bytes(word, out->size);
    if (out->size <= sizeof word)
        (*cache)->entries[place(bytes, ENTRY_BITS)] = (struct entry){bytes, *out};
    return true;
}
