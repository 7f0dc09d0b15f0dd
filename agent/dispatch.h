/* dispatch.h: the list of subscribers, and the handing of events to them. */
#pragma once

#include <stdatomic.h>

#include "agent/capture.h"
#include "agent/subscriber.h"

extern atomic_uint dispatch_wanted; /* the WANT_ bits of all subscribers together */

/* True if a subscriber wants such events. This test is all that a hook costs while nobody
 * traces. */
static inline bool dispatch_wants(unsigned want)
{
    return atomic_load_explicit(&dispatch_wanted, memory_order_relaxed) & want;
}

/* Gives the event this thread, its label and the time, and hands it to the subscribers that have
 * `want`. A hook calls this on its side stack, without the agent's lock. */
void dispatch_from_hook(struct agent_thread *thread, unsigned want, struct event *event);

/* The functions below need the agent's lock. */

/* False if there are SUBSCRIBER_LIMIT subscribers already. */
bool dispatch_add(struct subscriber *subscriber);
void dispatch_remove(struct subscriber *subscriber);
void dispatch_forget_subscribers(void);
bool dispatch_has_subscribers(void);
/* The shortest interval at which a subscriber asks for such samples, or zero if none does. */
uint64_t dispatch_interval(enum event_kind samples);

void event_set_thread(struct event *event, struct agent_thread *thread);
void event_set_stack(struct event *event, const struct captured_stack *stack, size_t first);

/* Hands on a sample that stands for the time from `from_ns` to `to_ns` on its clock. A subscriber
 * gets it if multiples of its own interval lie between, with their weight; so each has the rate
 * that it chose. */
void dispatch_sample(struct event *event, uint64_t from_ns, uint64_t to_ns);
/* Hands an EVENT_IDLE or EVENT_LOST to the subscribers that take CPU samples. */
void dispatch_cpu_note(const struct event *event);
