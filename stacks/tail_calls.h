/* tail_calls.h: the frames that a stack lacks because their methods left by a jump.
 *
 * The JIT compiles a call that ends a method into a jump, and the callee takes over the frame. The
 * stack then has a call of one method, with the frame of another above it. This finds what lay
 * between, as far as the program's calls and jumps prove it. Every tool that has whole stacks asks
 * here. Nothing allocates, and addresses are those of the module's file. */
#pragma once

#include "stacks/call_table.h"
#include "stacks/frames.h"

/* Which physical frames a stack has. */
enum stack_detail {
    STACK_IS_WHOLE,
    STACK_IS_LOGGED, /* the runtime printed it, without stubs and [StackTraceHidden] methods */
};

/* A method that left by a jump. frames_at gives its frames: those of the jump, or, where several
 * jumps fit, the method alone. */
struct tail_call {
    uint64_t vaddr; /* zero stands for at least one method, of which nothing more is certain */
    enum address_kind kind;
};

/* What the text of a stack says in its place. */
#define MISSING_FRAME_LINE "--- a frame is missing here: its method left by a tail call ---"

/* A longer chain has the mark for missing frames in place of some of its methods. */
enum { TAIL_CALL_LIMIT = 12 };

struct tail_calls {
    size_t count;
    struct tail_call items[TAIL_CALL_LIMIT]; /* newest first */
};

/* Finds the methods between two frames of one module that follow each other on a stack. A site lies
 * within its instruction, as in walk.h. Stubs are left out. False if there is nothing to show. */
bool tail_calls_find(const struct name_table *table, uint64_t callee_site, uint64_t caller_site,
                     enum stack_detail detail, struct tail_calls *out);
/* Turns the addresses of the file into those of a process. */
void tail_calls_relocate(struct tail_calls *calls, uint64_t bias);

/* As a `method`, this stands for the runtime's helper behind `throw`. */
#define THROW_AS_CALLEE UINT32_MAX

/* False if the frame above this call on a stack cannot be that of `method`, which is the index of a
 * body. */
bool tail_calls_may_lead_to(const struct name_table *table, const struct table_call *call,
                            uint32_t method, enum stack_detail detail);
