/* registers.h: the DWARF numbers of the registers that compiled code uses. */
#pragma once

#include "stacks/registers.h"

/* From the System V x86-64 psABI (figure 3.36) and from DWARF for the Arm 64-bit architecture. */
enum {
    X64_RAX = 0,
    X64_RDX,
    X64_RCX,
    X64_RBX,
    X64_RSI,
    X64_RDI,
    X64_RBP,
    X64_RSP,
    X64_R8,
    X64_R9,
    X64_RETURN_ADDRESS = 16,
    X64_XMM0 = 17,
    X64_XMM16 = 67,
    ARM64_V0 = 64,
};

static inline bool is_general_register(enum arch arch, unsigned reg)
{
    return reg < (arch == ARCH_X64 ? 16U : 32U);
}

/* The DWARF number of vector register `n`, from 0 to 31. */
static inline unsigned vector_register(enum arch arch, unsigned n)
{
    if (arch == ARCH_ARM64)
        return ARM64_V0 + n;
    return n < 16 ? X64_XMM0 + n : X64_XMM16 + n - 16;
}

/* The reverse; -1 for any other register. */
static inline int vector_index(enum arch arch, unsigned reg)
{
    if (arch == ARCH_ARM64)
        return reg - ARM64_V0 < 32 ? (int)(reg - ARM64_V0) : -1;
    if (reg - X64_XMM0 < 16)
        return (int)(reg - X64_XMM0);
    return reg - X64_XMM16 < 16 ? (int)(reg - X64_XMM16 + 16) : -1;
}
