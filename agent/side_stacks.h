/* side_stacks.h: the two stacks on which the agent works for a thread of the program.
 *
 * Unwinding and naming need tens of kilobytes, and the kernel needs 3 to 11 KB to deliver a signal.
 * A thread of the program may have less left. So each thread's record has one stack for the hooks,
 * and one for signals, which may interrupt a hook. Pages that are never used cost no memory. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "agent/own_memory.h"

/* The stacks are mapped once, and kept when the thread's record goes to another thread. */
struct side_stacks {
    struct stack_extent both; /* the hooks' above the signals', and a guard page below them */
    uint64_t left_sp;         /* where the thread last left another stack for that of the hooks */
};

/* Maps the two stacks. False without memory. */
bool side_stacks_open(struct side_stacks *stacks);
/* Makes the kernel deliver the calling thread's signals on its side stack, unless the thread has a
 * stack for signals already. */
void side_stacks_install(const struct side_stacks *stacks);
/* Undoes side_stacks_install, before the thread ends. */
void side_stacks_uninstall(const struct side_stacks *stacks);

/* Each calls `work(context)` on one of the calling thread's side stacks. They may be nested. The
 * first preserves errno, and the second is for a signal handler. */
void side_stacks_run(struct side_stacks *stacks, void (*work)(void *), void *context);
void side_stacks_run_in_handler(const struct side_stacks *stacks, void (*work)(void *),
                                void *context);

static inline bool side_stacks_hold(const struct side_stacks *stacks, uint64_t address)
{
    return stacks->both.low <= address && address < stacks->both.high;
}
