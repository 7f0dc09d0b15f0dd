/* The shapes are those of genFnEpilog in the JIT's codegenxarch.cpp. */
#include "stacks/frame_edges.h"

enum { REX_W = 0x48, POP = 0x58, RET = 0xc3, JMP_REL8 = 0xeb, JMP_REL32 = 0xe9 };

static bool take(struct cursor *c, const char *pattern, size_t size)
{
    bool matches = cursor_left(c) >= size && memcmp(c->data + c->pos, pattern, size) == 0;
    if (matches)
        cursor_take(c, size);
    return matches;
}

#define TAKE(c, pattern) take(c, pattern, sizeof(pattern) - 1)

static bool pop(const struct address_space *space, struct registers *registers, uint64_t *out)
{
    registers->values[X64_SP] += 8;
    return address_space_word(space, registers->values[X64_SP] - 8, out);
}

/* A jump to the function's own start is a tail call too. An indirect one is marked by REX.W, which
 * the jump of a switch lacks. */
static bool leaves_function(struct cursor c)
{
    uint8_t op = cursor_u8(&c);
    if (op == JMP_REL8 || op == JMP_REL32) {
        int64_t distance = cursor_int(&c, op == JMP_REL8 ? 1 : 4);
        int64_t target = (int64_t)c.pos + distance;
        return !c.failed && (target <= 0 || target >= (int64_t)c.end);
    }
    return op == RET ||
           ((op & 0xf8) == REX_W && cursor_u8(&c) == 0xff && (cursor_u8(&c) & 0x38) == 0x20);
}

/* Until its first pop an epilogue has changed nothing that the unwind data relies on. */
bool x64_finish_epilogue(const struct edge_site *site, struct registers *registers)
{
    static const uint8_t dwarf_numbers[] = {0, 2, 1, 3, 7, 6, 4, 5};
    struct cursor c = cursor_at(site->code, site->pos);
    TAKE(&c, "\xc5\xf8\x77"); /* vzeroupper */
    for (;;) {
        struct cursor next = c;
        bool is_high = TAKE(&next, "\x41");
        unsigned low = cursor_u8(&next) - (unsigned)POP;
        uint64_t value;
        if (low >= 8)
            break;
        if (!pop(site->space, registers, &value))
            return false;
        registers_set(registers, is_high ? low + 8 : dwarf_numbers[low], value);
        c = next;
    }
    return leaves_function(c) && pop(site->space, registers, &registers->pc);
}

size_t x64_frame_pointer_gap(struct bytes code, unsigned *pushed)
{
    struct cursor c = cursor_at(code, 0);
    *pushed = TAKE(&c, "\x48\x89\xe5") ? 8 : 0; /* mov rbp, rsp */
    if (*pushed || TAKE(&c, "\xc3") || TAKE(&c, "\xf3\x0f\x1e\xfa") /* endbr64 */)
        return c.pos;
    return TAKE(&c, "\x55\x48\x89\xe5"); /* push rbp */
}

/* The code is that of sysdeps/unix/sysv/linux/x86_64/clone.S and clone3.S. */
bool x64_is_leaving_clone(const struct module *module, uint64_t vaddr)
{
    static const uint8_t instruction_offsets[] = {0, 2, 5, 7, 9};
    for (size_t i = 0; i < sizeof instruction_offsets; i++) {
        struct cursor c = cursor_at(module_at(module, vaddr - instruction_offsets[i]), 0);
        if (TAKE(&c, "\x0f\x05\x48\x85\xc0\x7c") /* syscall; test rax, rax; jl */ &&
            cursor_take(&c, 1) && TAKE(&c, "\x74\x01\xc3") /* je over ret */)
            return true;
    }
    return false;
}
