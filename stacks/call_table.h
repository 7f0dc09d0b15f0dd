/* call_table.h: the name table's record of who calls whom, and who leaves by a jump.
 *
 * As with the rest of the table, nothing allocates, and a damaged one gives wrong answers or none.
 * A method is known here by the `index` of its body's named_code. */
#pragma once

#include "stacks/name_table.h"

enum call_target {
    CALLEE_IS_METHOD,  /* the managed method `callee` */
    CALLEE_IS_POINTER, /* a delegate, a virtual or interface method, or a function pointer */
    CALLEE_IS_NATIVE,  /* a native function, which may call back */
    CALLEE_IS_THROW,   /* the runtime's helper behind `throw` */
};

struct table_call {
    uint64_t end; /* of the instruction, so the return address of a call */
    enum call_target kind;
    uint32_t callee;
    bool is_jump; /* a tail call */
};

/* What is known of the ways into a method and out of it. */
enum method_trait {
    /* Nothing takes its address, so it is entered only by the calls and jumps that name it. */
    TRAIT_NO_POINTER = 1,
    /* Nor do jumps lead to it from a method that has a pointer. */
    TRAIT_NO_WAY_FROM_POINTER = 2,
    TRAIT_ALL_CALLS_LISTED = 4,
    TRAIT_NEVER_HIDDEN = 8, /* the runtime prints its frames in a stack trace */
    TRAIT_EXPORTED = 16,    /* native code may call it by name */
    TRAIT_ASYNC = 32,       /* it may be resumed, so an exception's next frame may be an `await` */
    TRAIT_RUNTIME_ASYNC = 64, /* and that `await` is of a call which leads to it */
};

/* A set of method_trait. Empty for what the table does not know. */
unsigned call_table_traits(const struct name_table *table, uint32_t method);

/* Finds the call that returns to `vaddr`, if its callee may leave by a jump. */
bool call_table_find(const struct name_table *table, uint64_t vaddr, struct table_call *out);
/* Finds it if its callee cannot. Only a symbol file lists these plain calls. */
bool call_table_find_plain(const struct name_table *table, uint64_t vaddr, struct table_call *out);

/* For a method that has no pointer: finds the one method that can lead to it from a pointer, by
 * jumping to it. False if there are several, or none. */
bool call_table_sole_jumper(const struct name_table *table, uint32_t method, uint32_t *out);

/* Goes through the calls and jumps of one method and its funclets, in no certain order. */
struct call_reader {
    const struct name_table *table;
    uint64_t start, end;
    bool wants_plain_calls;
    struct bytes part;
    uint32_t next;         /* the index of its next entry */
    struct cursor entries; /* at that */
    uint64_t vaddr;        /* of the entry before */
};

void call_reader_begin(struct call_reader *reader, const struct name_table *table,
                       const struct named_code *body, bool wants_plain_calls);
bool call_reader_next(struct call_reader *reader, struct table_call *out);
