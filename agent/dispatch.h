/* dispatch.h: the list of outlets, and the handing of events to them. */
#pragma once

#include <stdatomic.h>

#include "agent/capture.h"
#include "agent/outlet.h"

extern atomic_uint dispatch_wanted; /* by any outlet */

/* All that a hook costs while nobody traces. */
static inline bool dispatch_wants(unsigned want)
{
    return atomic_load_explicit(&dispatch_wanted, memory_order_relaxed) & want;
}

/* From a hook, on its side stack: gives the event this thread, its label and the time. */
void dispatch_from_hook(struct thread *thread, unsigned want, struct event *event);

/* The rest need the core's lock. */

bool dispatch_add(struct outlet *outlet);
void dispatch_remove(struct outlet *outlet);
void dispatch_forget_outlets(void);
bool dispatch_has_outlets(void);
/* The shortest that an outlet asks for, or zero. */
uint64_t dispatch_interval(enum event_kind samples);

void event_set_thread(struct event *event, struct thread *thread);
void event_set_stack(struct event *event, const struct stack *stack, size_t first);

/* The sample stands for the time from `from_ns` to `to_ns` on its clock. An outlet gets it if
 * multiples of its own interval lie between, with their weight; so each has the rate it chose. */
void dispatch_sample(struct event *event, uint64_t from_ns, uint64_t to_ns);
/* To those that take CPU samples. */
void dispatch_cpu_note(const struct event *event);
