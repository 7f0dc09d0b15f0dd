/* interrupt.h: the signal that makes a thread take its own stack. */
#pragma once

#include <stdbool.h>

struct agent_thread;

/* Under the agent's lock: the signal's number, or zero if the program has a use for every one that
 * would do. It changes if the program takes the last one. The handler is installed on the first
 * call, and stays, for the sake of late signals. */
int interrupt_signal(void);
/* False if the user has as many signals pending as RLIMIT_SIGPENDING allows. */
bool interrupt_can_be_queued(void);
/* Reads a file in /proc. */
bool interrupt_is_blocked_by(const struct agent_thread *thread);
/* What the timer on a thread's CPU clock must send with the signal. */
void *interrupt_timer_value(const struct agent_thread *thread);
/* Asks for a wall-clock sample. */
bool interrupt_send(const struct agent_thread *thread);
