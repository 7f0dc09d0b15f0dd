/* thread_end.h: lets the runtime's EventPipe free what it keeps for a thread. */
#pragma once

/* On the thread, after its last event. */
void thread_end_release(void);
