/* thread_end.h: lets the runtime's EventPipe free what it keeps for a thread. */
#pragma once

/* The exit callback of every thread, which calls it after its last event. */
void thread_end_release(void);
