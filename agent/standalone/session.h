/* session.h: one trace of the agent's own EventPipe. These functions take the agent's lock
 * themselves. */
#pragma once

#include "agent/recorder.h"
#include "agent/standalone/stream.h"

struct standalone_session {
    struct recorder recorder;
    struct trace_stream trace;
    uint64_t id;
    bool is_recording;
};

/* Starts a trace. NULL if there are too many, or no memory. */
struct standalone_session *session_start(const struct request *request, uint32_t buffer_megabytes);
/* Ends the session's stream. What is left of the stream can still be taken. */
void session_stop(struct standalone_session *session);
/* Makes what has been recorded ready to be taken, unless the client is behind anyway. */
void session_seal(struct standalone_session *session);
/* Gives the next bytes of the stream, for the caller to release. False if none are ready. */
bool session_take(struct standalone_session *session, struct sink *out);
void session_close(struct standalone_session *session);
