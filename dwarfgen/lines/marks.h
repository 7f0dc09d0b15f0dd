/* marks.h: the JIT's word on where its statements begin, and which IL the code after each can be.
 *
 * A mark has no end. The code after it may go on with statements that have none, because the C#
 * compiler left a value on the stack, or the JIT folded them into another. An inlinee's `return`
 * expression is always part of its caller's statement. And where the JIT makes one block of several
 * that end alike, that keeps the mark of one. */
#pragma once

#include "dwarfgen/lines/blocks.h"
#include "dwarfgen/lines/steps.h"

struct mark {
    uint32_t insn, step;
    bool is_doubtful; /* some way to it has not come through its statement */
};

struct marks {
    struct steps *steps;
    const struct code_blocks *blocks;
    ARRAY(struct mark) list; /* by instruction */
    uint32_t *first;         /* for each instruction, the first mark from there on */
    /* The marks at one instruction are a choice. Else they came in turn, and the last one has the
     * code. */
    bool are_alternatives;
    struct bits *reaching; /* for each block, the marks that are in force at its start */
    struct bits seen;      /* room for a search */
};

/* `is_exact` is false if the mappings were made from the compiler's rows, which name only lines. */
void marks_read(struct steps *steps, const struct code_blocks *blocks,
                const struct record_body *body, bool is_exact, struct marks *out);

/* True if the step's mark may be off the usual path. The end of a `finally` block has one only in
 * the funclet, and a runtime-async await only in the code that suspends and resumes. */
bool marks_is_aside(const struct marks *marks, size_t index);

/* Follows the marks through a block. */
struct mark_cursor {
    const struct marks *marks;
    struct bits in_force;
    struct bits region;
    bool has_region;
};

struct mark_cursor mark_cursor_new(const struct marks *marks);
void mark_cursor_enter(struct mark_cursor *cursor, size_t block);
/* To be called for each of the block's instructions in turn. */
void mark_cursor_pass(struct mark_cursor *cursor, size_t insn);
/* The steps that the code there can have come from. */
struct bits mark_cursor_region(struct mark_cursor *cursor);

static inline bool marks_at(const struct marks *marks, size_t insn)
{
    return marks->first[insn] < marks->first[insn + 1];
}
