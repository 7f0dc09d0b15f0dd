/* writes.h: the runtime's own writes of events that are under way.
 *
 * Before .NET 11, the runtime frees a session without waiting for those, so a thread that writes an
 * event just as a trace ends can crash or hang. The agent counts them, and does the waiting. */
#pragma once

/* Call these two around each write. Nothing between them may wait for the agent's lock or the
 * runtime's. */
void writes_enter(void);
void writes_leave(void);
/* Returns once every write that began before the call has ended, or at once if the runtime does the
 * waiting itself. */
void writes_await(void);
