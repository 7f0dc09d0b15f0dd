/* convention.h: where managed code receives its arguments on Linux.
 *
 * That is the platform's C convention (System V x86-64 ABI, section 3.2.3; AAPCS64, section 6.8),
 * with hidden arguments after `this` (dotnet/runtime, clr-abi.md). */
#pragma once

#include "verifier/registers.h"
#include "verifier/types.h"

struct assignment {
    uint32_t register_count, registers[4];
    uint64_t bytes_per_register;
    int64_t stack_off; /* from the frame's address, if it has no registers */
    bool by_reference; /* what is there is the address of a copy */
};

/* What the arguments so far have used up. Start with only `arch` set. */
struct deep_convention {
    enum arch arch;
    uint32_t general_used, vector_used;
    int64_t stack_used;
};

/* Takes a register for a hidden argument, of which there are never enough to reach the stack. */
void convention_skip(struct deep_convention *convention);
/* Each is false if the type does not tell how it is passed. Later arguments are then unknown too.
 */
bool convention_assign(struct deep_convention *convention, const struct debug_info *info,
                       const struct info_entry *type, struct assignment *out);
/* Takes a register for the address of the result, if a result of this type needs one. */
bool convention_return(struct deep_convention *convention, const struct debug_info *info,
                       const struct info_entry *type);
