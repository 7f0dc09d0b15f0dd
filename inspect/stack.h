/* stack.h: a thread's frames, with names and lines.
 *
 * Results live in the caller's arena, and borrow from the target. */
#pragma once

#include "inspect/target.h"

/* Of physical frames. An 8 MiB stack that has overflowed holds half as many. */
enum { FRAME_COUNT_LIMIT = 1 << 20 };

/* A frame of stacks/frames.h, with its name decoded, at its place on a stack. */
struct named_frame {
    uint64_t pc, site;                  /* as in walk.h */
    uint64_t sp;                        /* zero in an exception's stack */
    const char *name;                   /* NULL if the function has none */
    const struct target_module *module; /* or NULL */
    const char *assembly;               /* "" for native code */
    struct source_line source;          /* `file` is NULL without a line */
    enum code_kind kind;                /* CODE_FUNCTION for all native code */
    bool is_plumbing;
    bool is_inlined;      /* into the next frame, whose addresses it shares */
    bool is_tail_call;    /* it left by the jump that ends at `pc`, or began there if unknown */
    bool follows_missing; /* it led to a method that left by a jump, and is not known */
    bool is_signal_return;
    bool follows_gap;      /* native frames that this one called are missing */
    bool precedes_rethrow; /* in an exception's stack: the last frame before it was thrown again */
};

typedef VEC(struct named_frame) named_frame_list;

struct named_stack {
    struct named_frame *items; /* newest first */
    size_t count;
    bool is_complete; /* the stack goes on to the thread's entry */
};

/* Walks and names a thread's stack. `runtime_thread` is as for walk_begin; threads.h has it. Where
 * the registers are unknown, or lead into a library whose file is missing, the stack begins where
 * the thread left managed code. */
struct named_stack stack_walk(struct target *target, const struct registers *registers,
                              uint64_t runtime_thread, struct arena *arena);
/* Appends the frames at one address, newest first, of which there is at least one. `site` is `pc`,
 * or the byte before a return address. */
void stack_add_frames(struct target *target, uint64_t pc, uint64_t site, named_frame_list *frames);
/* As stack_add_frames, where `pc` may be either: the frames and lines that both readings share. */
void stack_add_common_frames(struct target *target, uint64_t pc, named_frame_list *frames);
/* As stack_add_frames, for the physical caller of the list's last frame. The methods that left by a
 * jump between the two are added first. */
void stack_add_caller(struct target *target, uint64_t pc, uint64_t site, named_frame_list *frames);
/* The frame of the function whose machine code holds the address, with the line in that. */
struct named_frame stack_name_frame(struct target *target, uint64_t pc, uint64_t site);
/* Whether the frame is in one of the System assemblies. */
bool stack_is_class_library(const struct named_frame *frame);
/* Adds what only DWARF knows of the native frames that are not plumbing: their lines, and the names
 * of static functions. This is slow and reads no memory, so let a process run on first. */
void stack_add_native_source(struct target *target, struct named_stack *stack);
