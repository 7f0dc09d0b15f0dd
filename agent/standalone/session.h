/* session.h: one trace of the core's own EventPipe. These take the core's lock themselves. */
#pragma once

#include "agent/recorder.h"
#include "agent/standalone/nettrace.h"

struct session {
    struct recorder recorder;
    struct nettrace trace;
    uint64_t id;
    bool is_recording;
};

/* NULL if there are too many, or no memory. */
struct session *session_start(const struct request *request, uint32_t buffer_megabytes);
/* Ends the stream. What is left of it can still be taken. */
void session_stop(struct session *session);
/* Makes what has been recorded ready to be taken, unless the client is behind anyway. */
void session_seal(struct session *session);
bool session_take(struct session *session, struct packet *out);
void session_close(struct session *session);
