/* The layouts are those of struct rt_sigframe and struct sigcontext in Linux. */
#include "stacks/signal_frame.h"

enum { X64_SAVED_COUNT = 17, ARM64_SAVED_COUNT = 33, ARM64_SIGINFO_SIZE = 128 };

/* Two instructions: the number of rt_sigreturn, and the system call. */
static const struct trampoline {
    uint8_t code[9], size, second;
} trampolines[] = {
    [ARCH_X64] = {{0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05}, 9, 7},
    [ARCH_ARM64] = {{0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4}, 8, 4},
};

static bool starts_at(const struct address_space *space, const struct module *module,
                      uint64_t address)
{
    const struct trampoline *trampoline = &trampolines[space->arch];
    uint8_t copy[sizeof trampoline->code];
    struct bytes code = {copy, sizeof copy};
    if (module)
        code = module_at(module, address - module->bias);
    else if (!space->read(space->context, address, copy, trampoline->size))
        return false;
    return code.size >= trampoline->size &&
           memcmp(code.data, trampoline->code, trampoline->size) == 0;
}

bool signal_frame_is_at(const struct address_space *space, const struct module *module, uint64_t pc)
{
    return starts_at(space, module, pc) ||
           starts_at(space, module, pc - trampolines[space->arch].second);
}

size_t signal_context_offset(enum arch arch)
{
    return arch == ARCH_X64 ? 40 : 184;
}

void signal_context_registers(enum arch arch, const void *saved, struct registers *out)
{
    static const uint8_t x64_order[] = {8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7};
    size_t count = arch == ARCH_X64 ? X64_SAVED_COUNT : ARM64_SAVED_COUNT;
    struct cursor c = cursor_at((struct bytes){saved, count * 8}, 0);
    *out = (struct registers){0};
    for (unsigned i = 0; i + 1 < count; i++)
        registers_set(out, arch == ARCH_X64 ? x64_order[i] : i, cursor_u64(&c));
    out->pc = cursor_u64(&c);
}

bool signal_frame_leave(const struct address_space *space, struct registers *registers)
{
    bool is_x64 = space->arch == ARCH_X64;
    uint64_t saved[ARM64_SAVED_COUNT];
    uint64_t context =
        registers->values[stack_pointer_of(space->arch)] + (is_x64 ? 0 : ARM64_SIGINFO_SIZE);
    if (!space->read(space->context, context + signal_context_offset(space->arch), saved,
                     sizeof *saved * (is_x64 ? X64_SAVED_COUNT : ARM64_SAVED_COUNT)))
        return false;
    signal_context_registers(space->arch, saved, registers);
    return true;
}
