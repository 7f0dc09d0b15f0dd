/* sessions.h: keeps a subscriber for each session of the runtime's EventPipe. */
#pragma once

#include <stdatomic.h>

#include "agent/capture.h"

struct agent_thread;

/* A bit for each session that takes the stacks of events. */
extern _Atomic uint64_t sessions_with_stacks;

void sessions_start(void);
/* Under the lock: a bit for each session, which the runtime will not free while that is held. */
uint64_t sessions_alive(void);
/* Tells each of `sessions` what it needs to know of the runtime's next event on this thread. */
void sessions_emit_metadata(uint64_t sessions, struct agent_thread *thread, const uint64_t *frames,
                            size_t count);
/* The runtime has asked this thread for a stack. */
void sessions_note_walk(void);
