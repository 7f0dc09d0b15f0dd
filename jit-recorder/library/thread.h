/* thread.h: the recorder's state in one of the compiler's threads.
 *
 * Nothing may fail a build, so running out of memory only gives the record up. This file provides
 * base/memory.h for the library: a failed allocation jumps to the thread's `escape`, which whoever
 * allocates must have set. After that no state is used again. */
#pragma once

#include <setjmp.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/map.h"
#include "base/vec.h"
#include "jit-recorder/library/interface.h"

enum compile_event_kind {
    EVENT_BEGIN,            /* the JIT begins to judge a call of `method`, or to inline it */
    EVENT_DECISION,         /* the end of that; `value` is a CorInfoInline */
    EVENT_IL,               /* the JIT gets the IL of `method` */
    EVENT_CALL,             /* `token` calls `method`, whose flags are `value` */
    EVENT_FIELD,            /* `token` is an instance field at the offset `value` */
    EVENT_DEVIRTUALIZATION, /* the JIT found which override of `method` a call reaches */
};

struct compile_event {
    enum compile_event_kind kind;
    uint32_t token, value;
    jit_handle method, scope;
};

/* What passed between the JIT and the compiler for one method. */
struct compilation {
    struct jit_method_info root;
    uint32_t code_size;
    VEC(struct compile_event) events;
    VEC(struct jit_method_info) inlinees; /* all whose IL the JIT asked for */
    /* Copies of the JIT's arrays, which the compiler frees. */
    struct buffer nodes, mappings, boundaries, variables;
};

struct recorder_thread {
    const struct jit_version *version;
    void *compiler;
    void **callbacks;             /* the compiler's own */
    void *watched[JIT_MAX_SLOTS]; /* those that the JIT gets */
    struct compilation compilation;

    /* What names.c has found out about handles. A handle is a position in a list that the compiler
     * keeps for each thread and never shortens, so it keeps its meaning from method to method. */
    struct intmap types, assemblies, definitions, methods, ils;

    struct arena arena; /* reset for each method */
    struct buffer entry, body;
    bool is_unanswered; /* a callback of ours ended in an exception */
    jmp_buf escape;
    bool holds_lock;
};

/* Once, before any of the others. */
bool thread_start_up(void);
/* The calling thread's state, made if need be. NULL if the record was given up. */
struct recorder_thread *thread_enter(void);
/* In a thread that has entered. */
struct recorder_thread *thread_current(void);
bool thread_has_given_up(void);

/* The lock on all that the threads share. Escapes if the record was given up. */
void thread_lock(struct recorder_thread *thread);
void thread_unlock(struct recorder_thread *thread);

/* Calls the compiler. Zero if that ends in an exception, which the compiler frees. */
uintptr_t thread_ask(struct recorder_thread *thread, enum jit_callback callback, jit_handle subject,
                     uintptr_t second, uintptr_t third, uintptr_t fourth);
