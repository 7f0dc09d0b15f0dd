/* interrupt.h: the signal that makes a thread take its own stack. */
#pragma once

#include <stdbool.h>

struct agent_thread;

/* Chooses the signal and returns its number, or zero if the program has a use for every one that
 * would do. The choice changes if the program takes that signal over. The handler is installed on
 * the first call, and stays, for the sake of late signals. It needs the agent's lock. */
int interrupt_signal(void);
/* False if the user has as many signals pending as RLIMIT_SIGPENDING allows. */
bool interrupt_can_be_queued(void);
/* True if the thread blocks the signal. This reads a file in /proc, so it is slow. */
bool interrupt_is_blocked_by(const struct agent_thread *thread);
/* What the timer on a thread's CPU clock must send with the signal. */
void *interrupt_timer_value(const struct agent_thread *thread);
/* Signals the thread for a wall-clock sample. False if the signal could not be queued. */
bool interrupt_send(const struct agent_thread *thread);
