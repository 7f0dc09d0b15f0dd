/* insn.h: what an instruction does to registers, the stack and control, on any processor. */
#pragma once

#include "base/cursor.h"
#include "image/code/registers.h"

/* Registers are numbered 0-31 for the general ones, as in DWARF, and 32-63 for the vector ones, so
 * that a set of them is one word. */
enum { FIRST_VECTOR = 32, NO_REGISTER = 0xff };
typedef uint64_t register_set;

enum flow {
    FLOW_NEXT,
    FLOW_CALL,
    FLOW_BRANCH, /* to `target`, or on */
    FLOW_JUMP,
    FLOW_JUMP_INDIRECT,
    FLOW_RETURN,
    FLOW_TRAP,
};

/* The 64-bit arithmetic that addresses and frame sizes are made with. */
enum operation {
    OP_OTHER,
    OP_SET,          /* dest = value */
    OP_SET_ADDRESS,  /* the same, with an address near the instruction's own */
    OP_INSERT,       /* the 16 bits of dest from bit `other` up = value */
    OP_ADD,          /* dest = source + value */
    OP_ADD_REGISTER, /* dest = source + value * other, where value is 1 or -1 */
};

enum access { ACCESS_READ = 1, ACCESS_WRITE = 2, ACCESS_ADDRESS = 4 /* only computes it */ };

struct insn {
    uint64_t vaddr;
    uint64_t target;            /* of a direct call, branch or jump; else zero */
    register_set reads, writes; /* a call's are those of the calling convention */
    uint8_t size;
    uint8_t flow;           /* enum flow */
    bool calls_barrier : 1; /* which keeps scratch registers that only the JIT knows of */
    bool allocates : 1;     /* it is a call that returns a new object */
    bool divides : 1;       /* integers, and faults on a zero */
    bool selects : 1;       /* one of two values, by the flags, in place of a branch */
    bool throws : 1;        /* it is the call that `throw` compiles to */
    bool if_equal : 1;      /* it branches on equality, or on a zero */
    bool if_unequal : 1;    /* it branches on the opposite */

    uint8_t operation; /* enum operation */
    uint8_t dest, source, other;
    int64_t value;

    /* Memory at `base` + `displacement`, with the registers as they are before the instruction. */
    struct {
        uint8_t access; /* enum access */
        uint8_t base;
        uint8_t moved[2]; /* registers that are plainly loaded or stored, lowest address first */
        uint16_t size;
        bool is_indexed; /* a further register is added */
        int32_t displacement;
    } memory;
};

/* Each decodes the instruction at the start of `code`. False if there is none that it knows. */
bool decode_x64(struct bytes code, uint64_t vaddr, struct insn *out);
bool decode_arm64(struct bytes code, uint64_t vaddr, struct insn *out);

static inline struct insn insn_blank(uint64_t vaddr, unsigned size)
{
    return (struct insn){.vaddr = vaddr,
                         .size = (uint8_t)size,
                         .memory = {.base = NO_REGISTER, .moved = {NO_REGISTER, NO_REGISTER}}};
}

static inline void insn_computes(struct insn *insn, enum operation operation, unsigned dest,
                                 unsigned source, int64_t value)
{
    insn->operation = (uint8_t)operation;
    insn->dest = (uint8_t)dest;
    insn->source = (uint8_t)source;
    insn->value = value;
}

static inline bool insn_falls_through(const struct insn *insn)
{
    return insn->flow <= FLOW_BRANCH;
}

static inline register_set register_bit(unsigned reg)
{
    return reg < 64 ? (register_set)1 << reg : 0;
}

/* From a DWARF register number; NO_REGISTER for BASE_CFA and the like. */
static inline unsigned register_from_dwarf(enum arch arch, unsigned reg)
{
    if (is_general_register(arch, reg))
        return reg;
    int vector = vector_index(arch, reg);
    return vector < 0 ? NO_REGISTER : FIRST_VECTOR + (unsigned)vector;
}

static inline unsigned register_to_dwarf(enum arch arch, unsigned reg)
{
    return reg < FIRST_VECTOR ? reg : vector_register(arch, reg - FIRST_VECTOR);
}

/* The calling conventions: System V on x64, AAPCS64 on arm64. */
struct convention {
    register_set arguments, results, clobbered;
    register_set first_results; /* where a value that fits one register comes back */
};

static inline struct convention convention_of(enum arch arch)
{
    if (arch == ARCH_X64)
        return (struct convention){0x000000ff00000336, 0x0000000300000003, 0xffffffff00000f37,
                                   0x0000000100000001};
    return (struct convention){0x000000ff000001ff, 0x0000000f00000003, 0xffff00ff4007ffff,
                               0x0000000100000001};
}
