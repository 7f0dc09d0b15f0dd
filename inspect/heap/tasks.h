/* tasks.h: async methods as they lie in the heap, and who is to go on when each ends.
 *
 * A method that has had to wait lives in a box. For a state machine that is a Task, or a pooled
 * object, that holds the machine. For runtime async it is a RuntimeAsyncTask, which holds the
 * method with all its callers, as continuations.h tells. Results live until the reader is released,
 * which is safe while it is zeroed. */
#pragma once

#include "inspect/heap/continuations.h"
#include "inspect/heap/dispatchers.h"
#include "inspect/heap/machines.h"

enum { STATE_RUNNING = -1, STATE_UNKNOWN = INT32_MAX };

struct async_call {
    const struct state_machine *machine; /* or NULL */
    const char *name;          /* the method's, or else that of its state machine's type */
    struct source_line source; /* `file` is NULL if it is unknown */
    int32_t state;             /* with runtime async, one of the two above */
    const char *awaited; /* the type of what it awaits; NULL if unknown or another async method */
};

typedef VEC(struct async_call) async_call_list;

struct awaiters {
    VEC(uint64_t) boxes;
    bool has_blocked_thread; /* in Wait or Result */
};

struct tasks {
    struct machines machines;
    bool has_machines;

    /* Private. */
    struct target *target;
    struct arena arena;
    struct intmap classes, machine_shapes, visits;
    uint64_t visit;
    struct continuations continuations; /* once a RuntimeAsyncTask is met */
    struct intmap runs;                 /* by task */
    named_frame_list frames;            /* to work in */
};

void tasks_init(struct tasks *tasks, struct target *target);
void tasks_deinit(struct tasks *tasks);

/* True if `name` is that of a box's type, of either kind. */
bool tasks_is_box_type(const char *name);
/* True if `name` is that of the type of a state machine's box, or of one of its methods. */
bool tasks_is_box_name(const char *name);
/* True for a box's type that has only the compiler's name, so that its boxes cannot be read. */
bool tasks_is_mangled_box_name(const char *name);
/* Describes the call in a state machine's box. False if there is no such box here, or if its method
 * has ended. */
bool tasks_read_machine(struct tasks *tasks, uint64_t box, struct async_call *out);
/* Appends the calls in a box of either kind, innermost first. False if there is none. */
bool tasks_read(struct tasks *tasks, uint64_t box, async_call_list *out);

/* True if the dispatcher's task has neither ended nor been suspended again. */
bool tasks_is_running(struct tasks *tasks, const struct dispatcher *dispatcher);
/* Appends the calls that wait for the method which the dispatcher runs, in the same task. */
void tasks_read_waiting(struct tasks *tasks, const struct dispatcher *dispatcher,
                        async_call_list *out);
/* Finds the dispatchers of all threads, without which tasks_read does not know the calls of a
 * RuntimeAsyncTask that is running. They hold until the target runs on. */
void tasks_find_running(struct tasks *tasks);

/* Replaces the contents of `out` by the boxes that wait for this one: directly, or through tasks
 * that are no async method's, such as that of WhenAll. */
void tasks_find_awaiters(struct tasks *tasks, uint64_t box, struct awaiters *out);

/* Adds the call's line of a chain. */
void async_call_print(const struct async_call *call, struct buffer *out);
#define BLOCKED_THREAD_LINE "  a thread that is blocked in Wait or Result"
