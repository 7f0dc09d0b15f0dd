/* frame_edges.h: prologues and epilogues, which only the machine code describes.
 *
 * The NativeAOT compiler's unwind data leaves out epilogues, and on arm64 all of a prologue but its
 * end. So does the native runtime's on arm64. Code that is unwound by its frame pointer has no data
 * at all. These matter only in a frame that was stopped at an arbitrary instruction. */
#pragma once

#include "stacks/cfi_row.h"

/* Where a function is stopped. */
struct edge_site {
    const struct address_space *space;
    struct bytes code; /* the whole function */
    size_t pos;        /* of the instruction, in `code` */
};

/* If the rest of the function is an epilogue, runs it. Each turns `registers` into the caller's,
 * and leaves them in an unknown state when it returns false. */
bool x64_finish_epilogue(const struct edge_site *site, struct registers *registers);
bool arm64_finish_epilogue(const struct edge_site *site, struct registers *registers);
/* Takes back what a prologue has done so far. */
bool arm64_undo_prologue(const struct edge_site *site, struct registers *registers);

/* Whether `code` starts within an entry of an arm64 PLT, which has no unwind data. */
bool arm64_is_in_plt(struct bytes code);

/* For a function that keeps a frame pointer: the size of the instruction at the start of `code` if
 * it shows that rbp is still or again the caller's, else zero. `pushed` gets the number of bytes on
 * the stack below the return address. */
size_t x64_frame_pointer_gap(struct bytes code, unsigned *pushed);

/* Whether `vaddr` is at the system call of glibc's clone or clone3, or in the test of its result.
 * That code has no unwind data, because two threads with different stacks run it. */
bool x64_is_leaving_clone(const struct module *module, uint64_t vaddr);
