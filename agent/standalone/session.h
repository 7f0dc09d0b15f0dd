/* session.h: one trace of the agent's own EventPipe. These take the agent's lock themselves. */
#pragma once

#include "agent/recorder.h"
#include "agent/standalone/stream.h"

struct standalone_session {
    struct recorder recorder;
    struct trace_stream trace;
    uint64_t id;
    bool is_recording;
};

/* NULL if there are too many, or no memory. */
struct standalone_session *session_start(const struct request *request, uint32_t buffer_megabytes);
/* Ends the stream. What is left of it can still be taken. */
void session_stop(struct standalone_session *session);
/* Makes what has been recorded ready to be taken, unless the client is behind anyway. */
void session_seal(struct standalone_session *session);
bool session_take(struct standalone_session *session, struct sink *out);
void session_close(struct standalone_session *session);
