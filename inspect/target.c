#include "inspect/target.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "inspect/backends.h"
#include "inspect/layout.h"
#include "inspect/modules.h"

/* A system call, or a call into a debugger, costs as much for a page as for a word. */
enum { PAGE_BYTES = 4096, CACHED_PAGES = 512 };

struct page_cache {
    struct {
        uint64_t end; /* the page's address plus one, so that zero is no page */
        size_t size;
    } slots[CACHED_PAGES];
    uint8_t bytes[CACHED_PAGES][PAGE_BYTES];
};

static bool read_for_walk(void *context, uint64_t address, void *out, size_t size)
{
    return target_read(context, address, out, size);
}

void target_init(struct target *target, enum target_kind kind, target_reader *read, void *context)
{
    *target = (struct target){.kind = kind, .read = read, .context = context};
    target->space = (struct address_space){.read = read_for_walk, .context = target};
    if (kind != TARGET_CORE)
        target->cache = memory_zeroed(1, sizeof *target->cache);
}

void target_open_debugger(struct target *target, enum arch arch, target_reader *read, void *context)
{
    target_init(target, TARGET_DEBUGGER, read, context);
    target->space.arch = arch;
}

void target_forget(struct target *target)
{
    target->threads.count = 0;
    target->is_interrupted = false;
    target->signal = (struct target_signal){0};
    if (target->cache)
        memset(target->cache->slots, 0, sizeof target->cache->slots);
}

void target_close(struct target *target)
{
    process_close(target);
    layouts_close(target->layouts);
    modules_close(target);
    core_close(target->core);
    free(target->cache);
    vec_deinit(&target->threads);
    vec_deinit(&target->warnings);
    strmap_deinit(&target->symbol_values);
    intmap_deinit(&target->frames_by_site);
    intmap_deinit(&target->layouts_by_method_table);
    arena_deinit(&target->arena);
    *target = (struct target){0};
}

static size_t read_cached(struct target *target, uint64_t address, uint8_t *out, size_t size)
{
    uint64_t offset = address % PAGE_BYTES, page = address - offset;
    size_t index = page / PAGE_BYTES % CACHED_PAGES;
    struct page_cache *cache = target->cache;
    if (cache->slots[index].end != page + 1) {
        cache->slots[index].end = page + 1;
        cache->slots[index].size =
            target->read(target->context, page, cache->bytes[index], PAGE_BYTES);
    }
    /* A debugger may have only part of a page, as at the edge of a section. */
    if (offset >= cache->slots[index].size)
        return target->read(target->context, address, out, size);
    size_t left = cache->slots[index].size - offset;
    size = size < left ? size : left;
    memcpy(out, cache->bytes[index] + offset, size);
    return size;
}

static size_t read_prefix(struct target *target, uint64_t address, uint8_t *out, size_t size)
{
    bool is_cached = target->cache && size <= PAGE_BYTES;
    size_t done = 0;
    if (address < PAGE_BYTES || size > UINT64_MAX - address)
        return 0;
    for (size_t got = 1; got && done < size; done += got) {
        got = is_cached ? read_cached(target, address + done, out + done, size - done)
                        : target->read(target->context, address + done, out + done, size - done);
        got = got ? got : modules_read(target, address + done, out + done, size - done);
    }
    return done;
}

bool target_read(struct target *target, uint64_t address, void *out, size_t size)
{
    return read_prefix(target, address, out, size) == size;
}

uint64_t target_uint(struct target *target, uint64_t address, size_t size)
{
    uint64_t value = 0;
    return size <= sizeof value && target_read(target, address, &value, size) ? value : 0;
}

struct bytes target_view(struct target *target, uint64_t address, size_t size,
                         struct buffer *scratch)
{
    struct bytes piece = target->core ? core_at(target->core, address) : (struct bytes){0};
    if (size <= piece.size)
        return (struct bytes){piece.data, size};
    uint8_t next;
    if (!target_read(target, address + piece.size, &next, 1))
        return piece;
    scratch->size = 0;
    uint8_t *copy = buffer_extend(scratch, size);
    return (struct bytes){copy, read_prefix(target, address, copy, size)};
}

const struct target_thread *target_thread(const struct target *target, uint32_t id)
{
    vec_each (thread, &target->threads)
        if (thread->id == id)
            return thread;
    return NULL;
}

void target_warn(struct target *target, const char *format, ...)
{
    char text[4096];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    vec_each (warning, &target->warnings)
        if (text_equal(*warning, text))
            return;
    vec_push(&target->warnings, arena_strdup(&target->arena, text));
}

struct registers registers_from_kernel(enum arch arch, struct bytes bytes)
{
    /* Where user_regs_struct has each DWARF register. arm64's user_pt_regs is in DWARF's order. */
    static const uint8_t x64_slots[] = {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0};
    enum { X64_PC_SLOT = 16, ARM64_PC_SLOT = 32 };
    struct registers registers = {0};
    size_t count = arch == ARCH_X64 ? COUNT_OF(x64_slots) : REGISTER_COUNT;
    for (unsigned i = 0; i <= count; i++) {
        size_t slot = arch == ARCH_X64 ? X64_PC_SLOT : ARM64_PC_SLOT;
        if (i < count)
            slot = arch == ARCH_X64 ? x64_slots[i] : i;
        struct cursor c = cursor_at(bytes, 8 * slot);
        uint64_t value = cursor_u64(&c);
        if (c.failed)
            return (struct registers){0};
        if (i < count)
            registers_set(&registers, i, value);
        else
            registers.pc = value;
    }
    return registers;
}
