/* tasks.h: async methods as they lie in the heap, and who is to go on when each ends.
 *
 * A method that has had to wait lives in a box: a Task, or a pooled object, that holds its state
 * machine. Results live until the reader is released, which is safe while it is zeroed. */
#pragma once

#include "inspect/heap/machines.h"

enum { STATE_RUNNING = -1, STATE_UNKNOWN = INT32_MAX };

struct async_call {
    const struct state_machine *machine; /* or NULL */
    const char *name; /* the method's, or else that of its state machine's type */
    int32_t state;
    const char *awaited; /* the type of what it awaits; NULL if unknown or another async method */
};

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
};

void tasks_init(struct tasks *tasks, struct target *target);
void tasks_deinit(struct tasks *tasks);

/* True if `name` is that of a box's type, or of one of its methods. */
bool tasks_is_box_name(const char *name);
/* True for a box's type that has only the compiler's name, so that its boxes cannot be read. */
bool tasks_is_mangled_box_name(const char *name);
/* Describes the call in a box. False if there is no box here, or if its method has ended. */
bool tasks_read(struct tasks *tasks, uint64_t box, struct async_call *out);
/* Replaces the contents of `out` by the boxes that wait for this one: directly, or through tasks
 * that are no async method's, such as that of WhenAll. */
void tasks_find_awaiters(struct tasks *tasks, uint64_t box, struct awaiters *out);

/* Adds the call's line of a chain. */
void async_call_print(const struct async_call *call, struct buffer *out);
#define BLOCKED_THREAD_LINE "  a thread that is blocked in Wait or Result"
