/* callees.h: what each call in the machine code goes to, and which steps can have made it. */
#pragma once

#include "dwarfgen/lines/blocks.h"
#include "dwarfgen/lines/steps.h"

enum callee_kind {
    CALLEE_NONE, /* the instruction calls nothing that can be in a stack */

    /* The IL names these, so they come in its order. */
    CALLEE_METHOD,
    CALLEE_POINTER,
    CALLEE_THROW,
    CALLEE_UNKNOWN, /* managed code that may stand for any method, or for none */

    /* The runtime's helpers. */
    CALLEE_ALLOCATE,
    CALLEE_CAST,
    CALLEE_ELEMENT, /* stores into an array, or throws for a bad index */
    CALLEE_ARITHMETIC,
    CALLEE_HELPER,
};

struct callee {
    enum callee_kind kind;
    uint32_t definition; /* in the record, or RECORD_UNKNOWN */
};

struct callee callee_of(const struct steps *steps, const struct code_blocks *blocks, size_t index);
bool callee_fits(const struct steps *steps, struct callee callee, const struct il_step *step);

static inline bool callee_is_named(struct callee callee)
{
    return callee.kind >= CALLEE_METHOD && callee.kind <= CALLEE_UNKNOWN;
}

/* True for a helper that, at the start of a block that only throws, reports a failed check. */
static inline bool callee_is_check(struct callee callee)
{
    return callee.kind == CALLEE_ELEMENT || callee.kind == CALLEE_ARITHMETIC;
}
