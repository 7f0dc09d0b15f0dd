/* sessions.h: keeps a subscriber for each session of the runtime's EventPipe. */
#pragma once

#include <stdatomic.h>

#include "agent/capture.h"

struct agent_thread;

/* A bit for each session that takes the stacks of events. */
extern _Atomic uint64_t sessions_with_stacks;

/* Creates the providers by which the runtime tells us of its sessions. Call it once, after the
 * runtime has started its EventPipe. */
void sessions_start(void);
/* A bit for each session that exists. It needs the agent's lock, and the runtime frees none of
 * those sessions while that is held. */
uint64_t sessions_alive(void);
/* Writes, into each of `sessions`, the metadata events that the runtime's next event on this thread
 * needs. */
void sessions_emit_metadata(uint64_t sessions, struct agent_thread *thread, const uint64_t *frames,
                            size_t count);
/* Notes that the runtime has asked the calling thread for a stack, which shows that the session
 * being opened takes stacks. */
void sessions_note_walk(void);
