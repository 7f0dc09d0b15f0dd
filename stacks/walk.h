/* walk.h: the one unwinder. It turns a thread's registers into its physical frames, newest first.
 *
 * It allocates nothing, takes no lock, leaves errno alone, writes nothing to the program, and needs
 * under 3 KiB of stack, so it may run in a signal handler. The thread may have been stopped at any
 * instruction. */
#pragma once

#include "stacks/address_space.h"
#include "stacks/registers.h"

struct stack_frame {
    uint64_t pc;
    /* Where to look up its name and line: `pc`, or the byte before a return address. */
    uint64_t site;
    const struct module *module; /* or NULL */
    bool is_signal_return;       /* the C library's trampoline under a signal handler */
};

struct walk {
    /* The registers of the frame that was given last. In a caller, only some are known. */
    struct registers registers;
    /* Once walk_next has returned false: whether that was at the thread's entry. */
    bool is_complete;

    const struct address_space *space;
    uint64_t runtime_thread;
    struct stack_frame frame;
    bool has_begun, has_ended;
    bool is_interrupted; /* the frame stands at any instruction, not after a call */
};

/* `runtime_thread` is the address of the runtime's `Thread`, which is the thread-local variable
 * tls_CurrentThread, or zero. Without it a walk ends at a hijacked return address. */
void walk_begin(struct walk *walk, const struct address_space *space,
                const struct registers *registers, uint64_t runtime_thread);
/* Gives the next older frame. A damaged stack can make a long walk, so the caller sets a limit on
 * frames. */
bool walk_next(struct walk *walk, struct stack_frame *out);
