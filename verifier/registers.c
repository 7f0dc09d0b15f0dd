#include "verifier/registers.h"

#include <stdio.h>

enum { X64_XMM16 = 67, VECTOR_ARGUMENT_COUNT = 8 };

static const struct register_set x64 = {
    .general_count = 16,
    .first_vector = 17,
    .vector_size = 64, /* ymm and zmm share the numbers of xmm */
    .stack_pointer = 7,
    .frame_pointer = 6,
    .return_address = 16,
    .callee_saved = 1U << 3 | 1U << 6 | 0xfU << 12,
    .entry_stack_off = -8,
    .argument_count = 6,
    .arguments = {5, 4, 1, 2, 8, 9},
};

static const struct register_set arm64 = {
    .general_count = 32,
    .first_vector = 64,
    .vector_size = 16,
    .stack_pointer = 31,
    .frame_pointer = 29,
    .return_address = 30,
    .callee_saved = 0x7ffU << 19,
    .argument_count = 8,
    .arguments = {0, 1, 2, 3, 4, 5, 6, 7},
};

const struct register_set *registers_of(enum arch arch)
{
    return arch == ARCH_X64 ? &x64 : &arm64;
}

/* The number in a vector register's name, or -1. */
static int vector_index(enum arch arch, uint32_t reg)
{
    uint32_t index = reg - registers_of(arch)->first_vector;
    if (index < (arch == ARCH_X64 ? 16U : 32U))
        return (int)index;
    return arch == ARCH_X64 && reg - X64_XMM16 < 16 ? (int)(reg - X64_XMM16 + 16) : -1;
}

enum register_kind register_kind(enum arch arch, uint32_t reg)
{
    if (reg < registers_of(arch)->general_count)
        return REGISTER_GENERAL;
    return vector_index(arch, reg) < 0 ? REGISTER_OTHER : REGISTER_VECTOR;
}

int register_argument_index(enum arch arch, uint32_t reg)
{
    const struct register_set *set = registers_of(arch);
    for (uint32_t i = 0; i < set->argument_count; i++)
        if (set->arguments[i] == reg)
            return (int)i;
    int index = vector_index(arch, reg);
    return index < VECTOR_ARGUMENT_COUNT ? index : -1;
}

struct register_name register_name(enum arch arch, uint32_t reg)
{
    static const char *const x64_names[] = {"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp"};
    struct register_name name;
    bool is_x64 = arch == ARCH_X64;
    enum register_kind kind = register_kind(arch, reg);
    if (is_x64 && reg < COUNT_OF(x64_names))
        snprintf(name.text, sizeof name.text, "%s", x64_names[reg]);
    else if (reg == registers_of(arch)->stack_pointer)
        snprintf(name.text, sizeof name.text, "sp");
    else if (kind == REGISTER_GENERAL)
        snprintf(name.text, sizeof name.text, "%c%u", is_x64 ? 'r' : 'x', reg);
    else if (kind == REGISTER_VECTOR)
        snprintf(name.text, sizeof name.text, "%s%d", is_x64 ? "xmm" : "v",
                 vector_index(arch, reg));
    else
        snprintf(name.text, sizeof name.text, "register %u", reg);
    return name;
}
