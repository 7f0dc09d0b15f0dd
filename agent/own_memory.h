/* own_memory.h: reads this process's memory at addresses that may be garbage.
 *
 * Everything here is async-signal-safe, and may change errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What is known to be mapped of one thread's stack. */
struct stack_extent {
    uint64_t low, high;
};

/* The extent of the calling thread's stack, which is empty until stack_extent_reach lowers it. */
struct stack_extent stack_extent_of_caller(void);
/* Lowers the extent to `sp`, if that is on the same stack. Only the stack's own thread may call
 * this. */
void stack_extent_reach(struct stack_extent *extent, uint64_t sp);

/* What one walk or look-up knows to be readable. A zeroed one knows nothing, and asks the kernel
 * about each page. */
struct own_memory {
    struct stack_extent stack, side_stacks;
    bool may_vanish; /* other memory belongs to a thread that may end meanwhile */
    uint64_t readable_page;
};

/* The `read` of an address space, whose context is a `struct own_memory`. */
bool own_memory_read(void *context, uint64_t address, void *out, size_t size);
