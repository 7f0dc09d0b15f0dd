/* instruction.h: what an instruction does to the flow of control and to the general registers,
 * whatever the processor. Registers have their DWARF numbers. */
#pragma once

#include "image/image.h"

enum deep_flow {
    FLOW_NEXT,
    FLOW_FILLER, /* does nothing */
    FLOW_CALL,
    FLOW_BRANCH, /* to the target or the next */
    FLOW_JUMP,   /* to the target, if it has one; a return has none */
    FLOW_TRAP,
};

enum effect_kind {
    EFFECT_NONE,
    EFFECT_CLOBBER,  /* reg = something unknown */
    EFFECT_CONSTANT, /* reg = amount */
    EFFECT_HALFWORD, /* bits `other` to `other` + 15 of reg = amount */
    EFFECT_OFFSET,   /* reg = base + amount */
    EFFECT_ADD,      /* reg = base + other */
    EFFECT_SUBTRACT, /* reg = base - other */
    EFFECT_LOAD,     /* reg = the word at base + amount */
    EFFECT_STORE,    /* the word at base + amount = reg */
};

struct effect {
    uint8_t kind, reg, base, other;
    int32_t amount;
};

enum { EFFECT_LIMIT = 3 };

struct instruction {
    uint8_t size, flow;
    bool has_target;
    int32_t target;                      /* from the start of this instruction */
    struct effect effects[EFFECT_LIMIT]; /* in order */
};

/* Interprets LLVM's text for an instruction of `size` bytes; on x64, that is Intel syntax. */
struct instruction instruction_from_text(enum arch arch, const char *text, size_t size);
