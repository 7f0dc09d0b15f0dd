#include "image/code/x64_cache.h"

#include <stdlib.h>

#include "base/memory.h"

enum { LENGTH_BITS = 15, ENTRY_BITS = 12, HOME_VADDR = 0x1000 };

/* An instruction's length is not known before it is decoded, so it is guessed from the first three
 * bytes. A wrong guess only misses: no instruction is the start of another. */
struct x64_cache {
    /* Each as it would be at HOME_VADDR, with its bytes in place of that. One fills a cache line.
     */
    _Alignas(64) struct insn entries[1 << ENTRY_BITS];
    uint8_t lengths[1 << LENGTH_BITS];
};

static size_t place(uint64_t bytes, unsigned bits)
{
    return bytes * 0x9e3779b97f4a7c15U >> (64 - bits); /* 2^64 / golden ratio */
}

static uint64_t first_bytes(uint64_t word, unsigned count)
{
    return count < 8 ? word & (((uint64_t)1 << 8 * count) - 1) : word;
}

/* Calls, far jumps and the loading of addresses are all different, but only in their last four
 * bytes. For the commonest of those this gives how many bytes come before, and for anything else
 * zero. */
static unsigned distance_pos(uint64_t word)
{
    if ((word & 0xfe) == 0xe8) /* call, jmp */
        return 1;
    if ((word & 0xf0ff) == 0x800f) /* jcc */
        return 2;
    return (word & 0xc7fffb) == 0x058d48 || (word & 0xc7fffb) == 0x058b48
               ? 3
               : 0; /* lea, mov from rip */
}

/* Gives an instruction another address, which moves what it aims at by `shift`, and a `distance`
 * more in its last bytes. */
static void move(struct insn *insn, uint64_t vaddr, uint64_t shift, uint32_t distance)
{
    insn->vaddr = vaddr;
    insn->memory.displacement =
        (int32_t)((uint32_t)insn->memory.displacement + (insn->target ? 0 : distance));
    insn->target += insn->target ? shift : 0;
    insn->value =
        (int64_t)((uint64_t)insn->value + (insn->operation == OP_SET_ADDRESS ? shift : 0));
}

struct x64_cache *x64_cache_new(void)
{
    struct x64_cache *cache = aligned_alloc(_Alignof(struct x64_cache), sizeof *cache);
    if (!cache)
        memory_exhausted();
    return memset(cache, 0, sizeof *cache);
}

unsigned x64_cache_decode(struct x64_cache *cache, struct bytes code, uint64_t vaddr,
                          struct insn *out)
{
    struct cursor c = cursor_at(code, 0);
    uint64_t word = code.size >= 8 ? cursor_u64(&c) : cursor_uint(&c, code.size);
    unsigned pos = distance_pos(word);
    uint32_t distance = pos ? (uint32_t)(word >> 8 * pos) : 0;
    uint64_t shift = vaddr - HOME_VADDR + (uint64_t)(int32_t)distance;
    word = pos ? first_bytes(word, pos) : word;

    uint8_t *guess = &cache->lengths[place(first_bytes(word, 3), LENGTH_BITS)];
    unsigned length = *guess;
    uint64_t bytes = first_bytes(word, length);
    const struct insn *entry = &cache->entries[place(bytes, ENTRY_BITS)];
    if (length && entry->size == length && entry->vaddr == bytes && length <= code.size) {
        *out = *entry;
        move(out, vaddr, shift, distance);
        return length;
    }

    if (!decode_x64(code, vaddr, out))
        return 0;
    *guess = out->size;
    bytes = first_bytes(word, out->size);
    if (out->size <= sizeof word) {
        struct insn *kept = &cache->entries[place(bytes, ENTRY_BITS)];
        *kept = *out;
        move(kept, bytes, -shift, -distance);
    }
    return out->size;
}
