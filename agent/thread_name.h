/* thread_name.h: what a thread is called.
 *
 * A thread goes by its managed name if it has one: .NET 8 and 9 do not tell the kernel, and the
 * kernel keeps only 15 bytes. Both functions need the agent's lock. */
#pragma once

#include "agent/threads.h"

/* Reads the thread's name now, unless a collection is under way. */
void thread_name_refresh(struct agent_thread *thread);
/* The thread's name. It is read again now and then: often while the thread is new, since it may be
 * about to be named. */
const char *thread_name(struct agent_thread *thread, uint64_t now_ns);
