/* unwind.h: call frame information that is right at every instruction.
 *
 * The compiler describes prologues only, and on arm64 only their end. This follows the stack
 * pointer through the code instead. The result is trusted only if it agrees with the compiler at
 * the end of the prologue, and if every return finds the stack as the entry left it. */
#pragma once

#include "base/buffer.h"
#include "dwarfgen/code/code.h"
#include "stacks/cfi_entry.h"

enum { UNWIND_DATA_ALIGNMENT = TABLE_DATA_ALIGNMENT };

/* A frame once its prologue is done. */
struct frame_layout {
    uint64_t prologue_end;
    int32_t sp_offset, fp_offset; /* from the canonical frame address, or OFFSET_UNKNOWN */
};

/* Appends the call frame instructions for `frame`. When the code cannot be followed it returns
 * false, and the layout holds what the compiler's own description tells. */
bool unwind_describe(const struct code *code, const struct frame *frame, struct buffer *out,
                     struct frame_layout *layout);

void unwind_write_advance(struct buffer *out, uint64_t distance);

/* Appends the rules that hold at a function's first instruction, for the CIE. */
void unwind_describe_entry(enum arch arch, struct buffer *out);
