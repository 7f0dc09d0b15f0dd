/* site.h: what the machine code says of an address in a stack trace.
 *
 * Nearly every frame of a trace is a return address, and belongs to the call before it. The first
 * frame of an exception that the processor raised is the instruction that faulted. An address that
 * can be neither is from another build, unless it is where runtime async suspended a method. */
#pragma once

#include "stacks/address_space.h"

struct site {
    bool is_known; /* false without the code, and then so is all else */
    bool starts_instruction, follows_call;
    /* The call is of a write barrier or an interface method. The runtime charges a null reference
     * in those to the return address. */
    bool call_may_fault;
    bool dereferences, divides; /* the instruction at the address */
    uint64_t callee;            /* of a direct call, or zero */
};

/* Decodes the function that begins at `start`, as far as `vaddr`. `module` must have its `names`.
 */
struct site site_read(enum arch arch, const struct module *module, uint64_t start, uint64_t vaddr);

/* What is known of how a frame came to be at its address. */
enum arrival {
    ARRIVAL_CALL,          /* it called or threw */
    ARRIVAL_CALL_OR_FAULT, /* the same, unless the code allows only a fault */
    ARRIVAL_CALL_OR_SIGNAL,
    /* From here on it is the first frame of an exception that may be a fault. */
    ARRIVAL_NULL_REFERENCE,
    ARRIVAL_ARITHMETIC,
    ARRIVAL_UNKNOWN, /* or of any other */
};

enum { ARRIVAL_COUNT = ARRIVAL_UNKNOWN + 1 };

/* The arrival of an exception's first frame, by the name of its type without the namespace. */
enum arrival arrival_of_exception(const char *name, size_t length);

/* What a frame's address can be. Neither is true if the frame cannot be there, and both if the code
 * does not tell. */
struct site_readings {
    bool is_return_address, is_instruction;
};

struct site_readings site_readings(struct site site, enum arrival arrival);
