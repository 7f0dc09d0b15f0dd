/* dispatchers.h: the tasks of runtime async that a thread is running.
 *
 * While a RuntimeAsyncTask runs, it has given its continuations to the frame that resumes them one
 * by one: its dispatcher. Nothing in the heap then leads from the task to the methods that wait. */
#pragma once

#include "inspect/target.h"

struct dispatcher {
    uint64_t address; /* of its record, which lies in its frame */
    uint64_t task;
    uint64_t waiting; /* the continuation of the caller of the method that runs, or zero */
};

typedef VEC(struct dispatcher) dispatcher_list;

/* The thread's dispatchers, newest first, which the caller releases with vec_deinit.
 * `runtime_thread` is the address of the runtime's `Thread`. */
dispatcher_list dispatchers_read(struct target *target, uint64_t runtime_thread);
