/* exception.h: an exception object, with its inner ones and the stacks that they were thrown from.
 *
 * Results live in the caller's arena, and borrow from the target. */
#pragma once

#include "inspect/stack.h"

/* The most exceptions that are read of one tree. */
enum { EXCEPTION_COUNT_LIMIT = 256 };

struct exception {
    uint64_t address;
    const char *type;
    const char *message; /* NULL if none */
    /* The program overrides Message, and `message` is only what the constructor was given. */
    bool has_other_message;
    uint32_t hresult;
    struct named_stack stack; /* from the throw up to the handler; empty if it was never thrown */
    struct {
        const struct exception **items; /* several only in an AggregateException */
        size_t count;
    } inner;
    bool has_more_inner;                            /* beyond the limit, or unreadable */
    bool lacks_message, lacks_hresult, lacks_inner; /* that part is unknown */
};

/* The exception at this address, or NULL if there is none. */
const struct exception *exception_read(struct target *target, uint64_t address,
                                       struct arena *arena);
/* As exception_read, where the runtime has noted what Message gave: `messages` has those texts by
 * the addresses of their exceptions. */
const struct exception *exception_read_noted(struct target *target, uint64_t address,
                                             const struct intmap *messages, struct arena *arena);
