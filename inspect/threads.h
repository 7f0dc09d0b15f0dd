/* threads.h: a target's threads as the runtime knows them, and what each waits for.
 *
 * Results live in the caller's arena, and borrow from the target. */
#pragma once

#include "inspect/exception.h"

enum thread_state {
    THREAD_UNKNOWN, /* the runtime's records cannot be read */
    THREAD_NATIVE,  /* it has never run managed code */
    THREAD_RUNNING, /* in managed code */
    THREAD_IN_NATIVE_CODE,
    THREAD_WAITING, /* in a sleep, a join, a lock or another managed wait */
};

enum wait_kind {
    WAIT_NONE,    /* no wait, or one for something that has no owner */
    WAIT_MONITOR, /* the `lock` statement on an object */
    WAIT_LOCK,    /* a System.Threading.Lock */
    WAIT_MUTEX,
    WAIT_JOIN,    /* for the owner to end */
    WAIT_UNKNOWN, /* the thread may be waiting for any of these */
};

struct wait {
    enum wait_kind kind;
    uint64_t object;                    /* zero if unknown */
    const char *type;                   /* the object's, or NULL */
    uint32_t owner_managed_id;          /* zero if nobody holds it */
    const struct inspect_thread *owner; /* NULL then, or if the owner has ended */
    bool is_deadlocked;                 /* the chain of owners leads back to this thread */
};

struct inspect_thread {
    uint32_t id;             /* the kernel's */
    uint64_t runtime_thread; /* the address of the runtime's `Thread`, or zero */
    uint64_t object;         /* the System.Threading.Thread, or zero */
    uint32_t managed_id;     /* zero if it has none */
    const char *name;        /* or NULL */
    bool is_background, is_thread_pool;
    /* Set where a missing fact of the runtime leaves the two flags above, or `exception`, unknown.
     */
    bool lacks_flags, lacks_exception;
    enum thread_state state;
    const struct exception *exception; /* the newest that is being thrown or handled, or NULL */
    struct wait wait;
    struct named_stack stack;
};

struct inspect_threads {
    struct inspect_thread *items; /* by id */
    size_t count;
    bool lacks_waits; /* so there may be a deadlock that no thread shows */
};

/* Describes each of the target's threads. An id, a name or an object that is unknown is zero. */
struct inspect_threads threads_read(struct target *target, struct arena *arena);
/* Calls stack_add_native_source for each thread's stack. */
void threads_add_native_source(struct target *target, struct inspect_threads *threads);
/* Looks up the layouts that threads_read needs, to shorten the pause of a process. */
void threads_prepare(struct target *target);
/* The thread with this kernel id, or NULL. */
const struct inspect_thread *threads_find(const struct inspect_threads *threads, uint32_t id);
