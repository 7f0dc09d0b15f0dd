/* thread_name.h: what a thread is called.
 *
 * That is its managed name if it has one: .NET 8 and 9 do not tell the kernel, and the kernel keeps
 * only 15 bytes. Both functions need the agent's lock. */
#pragma once

#include "agent/threads.h"

void thread_name_refresh(struct agent_thread *thread);
/* Refreshes it now and then: often while it is new, since it may be about to be named. */
const char *thread_name(struct agent_thread *thread, uint64_t now_ns);
