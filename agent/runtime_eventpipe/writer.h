/* writer.h: writes the agent's records into one session of the runtime's EventPipe. */
#pragma once

#include "agent/runtime_eventpipe/runtime_pipe.h"

/* Defines the agent's events. False if this runtime is not as expected. */
bool writer_start(void);
/* Writes one record, under the agent's lock. False if the session's buffer was full, or the session
 * has ended. */
bool writer_write(unsigned session, const struct event_record *record);

/* These two read fields of the runtime's own events, once writer_start has found where they lie. */
uint32_t pipe_event_id(const struct pipe_event *event);
bool pipe_event_needs_stack(const struct pipe_event *event);
