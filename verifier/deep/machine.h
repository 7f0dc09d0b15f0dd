/* machine.h: what is known of the registers and the stack at one point in a function, in terms of
 * how things were at its entry. */
#pragma once

#include "verifier/deep/instruction.h"
#include "verifier/registers.h"

enum value_kind {
    VALUE_UNKNOWN,
    VALUE_CALLERS,  /* what this same register held at entry */
    VALUE_CONSTANT, /* `number` */
    VALUE_IN_FRAME, /* the frame's address (the CFA) plus `number` */
};

struct deep_value {
    enum value_kind kind;
    int64_t number;
};

struct deep_machine {
    struct deep_value registers[GENERAL_REGISTER_LIMIT];
    /* Where the caller's value of each register was stored, from the frame's address; or 0. */
    int32_t saved_at[GENERAL_REGISTER_LIMIT];
};

void machine_enter(struct deep_machine *machine, const struct register_set *set);
/* Returns whether the instruction saved a register. A call is taken to leave all but the return
 * address alone, since the runtime's stack probe does. */
bool machine_step(struct deep_machine *machine, const struct instruction *instruction);
