/* registers.h: the integer registers of one frame, by their DWARF numbers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arch.h"

/* x64 has rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, then r8 to r15. arm64 has x0 to x30, then sp. */
enum { X64_AX = 0, X64_BX = 3, X64_FP = 6, X64_SP = 7, X64_R12 = 12, X64_R15 = 15 };
enum { ARM64_X19 = 19, ARM64_FP = 29, ARM64_LR = 30, ARM64_SP = 31, REGISTER_COUNT = 32 };

struct registers {
    uint64_t pc;
    uint64_t values[REGISTER_COUNT];
    uint32_t known; /* a bit for each of `values` */
};

static inline unsigned stack_pointer_of(enum arch arch)
{
    return arch == ARCH_X64 ? X64_SP : ARM64_SP;
}

static inline unsigned frame_pointer_of(enum arch arch)
{
    return arch == ARCH_X64 ? X64_FP : ARM64_FP;
}

static inline unsigned register_count_of(enum arch arch)
{
    return arch == ARCH_X64 ? X64_R15 + 1 : REGISTER_COUNT;
}

/* A bit for each register from `first` to `last`. */
static inline uint32_t register_range(unsigned first, unsigned last)
{
    return (2U << last) - (1U << first);
}

/* A bit for each register that a call leaves as it was, the stack pointer included. */
static inline uint32_t preserved_registers_of(enum arch arch)
{
    if (arch == ARCH_X64)
        return 1U << X64_BX | 1U << X64_FP | 1U << X64_SP | register_range(X64_R12, X64_R15);
    return register_range(ARM64_X19, ARM64_FP) | 1U << ARM64_SP;
}

static inline bool registers_know(const struct registers *registers, uint64_t number)
{
    return number < REGISTER_COUNT && (registers->known >> number & 1);
}

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
    registers->values[number] = value;
    registers->known |= 1U << number;
}

/* Takes the registers from the ucontext_t that a signal handler of this process was given. */
void registers_from_context(struct registers *registers, const void *context);
