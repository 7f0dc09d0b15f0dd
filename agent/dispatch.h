/* dispatch.h: the list of subscribers, and the handing of events to them. */
#pragma once

#include <stdatomic.h>

#include "agent/capture.h"
#include "agent/subscriber.h"

extern atomic_uint dispatch_wanted; /* by any subscriber */

/* All that a hook costs while nobody traces. */
static inline bool dispatch_wants(unsigned want)
{
    return atomic_load_explicit(&dispatch_wanted, memory_order_relaxed) & want;
}

/* From a hook, on its side stack: gives the event this thread, its label and the time. */
void dispatch_from_hook(struct agent_thread *thread, unsigned want, struct event *event);

/* The rest need the agent's lock. */

bool dispatch_add(struct subscriber *subscriber);
void dispatch_remove(struct subscriber *subscriber);
void dispatch_forget_subscribers(void);
bool dispatch_has_subscribers(void);
/* The shortest that a subscriber asks for, or zero. */
uint64_t dispatch_interval(enum event_kind samples);

void event_set_thread(struct event *event, struct agent_thread *thread);
void event_set_stack(struct event *event, const struct captured_stack *stack, size_t first);

/* The sample stands for the time from `from_ns` to `to_ns` on its clock. A subscriber gets it if
 * multiples of its own interval lie between, with their weight; so each has the rate it chose. */
void dispatch_sample(struct event *event, uint64_t from_ns, uint64_t to_ns);
/* To those that take CPU samples. */
void dispatch_cpu_note(const struct event *event);
