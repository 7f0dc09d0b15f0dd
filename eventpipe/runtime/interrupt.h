/* interrupt.h: the signal that makes a thread take its own stack. */
#pragma once

#include <stdbool.h>

struct thread;

/* Under the core's lock: the signal's number, or zero if the program has a use for every one that
 * would do. The handler is installed on the first call, and stays, for the sake of late signals. */
int interrupt_signal(void);
bool interrupt_send(struct thread *thread);
