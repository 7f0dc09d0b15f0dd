/* death.h: why a process died. */
#pragma once

#include "inspect/threads.h"

enum death_cause {
    DEATH_NONE, /* it is alive, or was dumped while it was */
    DEATH_UNHANDLED_EXCEPTION,
    DEATH_FAIL_FAST, /* Environment.FailFast, a failed assertion, or the runtime's own */
    DEATH_STACK_OVERFLOW,
    DEATH_SIGNAL,
};

struct death {
    enum death_cause cause;
    struct target_signal signal;
    const struct inspect_thread *thread; /* or NULL */
    const char *message;                 /* of a fail-fast, or NULL */
    const struct exception *exception;   /* or NULL */
};

struct death death_read(struct target *target, const struct inspect_threads *threads,
                        struct arena *arena);

enum { SIGNAL_NAME_SIZE = 24 };

/* Writes "SIGSEGV" or the like, and returns `out`. */
const char *signal_name(int number, char out[SIGNAL_NAME_SIZE]);
