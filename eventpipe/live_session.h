/* live_session.h: a tracing session with a running process, whose stream feeds a nettrace source.
 *
 * It attaches to the process or starts it, and stops the session when the time is up. What it has
 * to tell goes to the warnings of the source's pipeline. It must not be moved once opened. */
#pragma once

#include <signal.h>

#include "eventpipe/child.h"
#include "eventpipe/endpoint.h"
#include "eventpipe/ipc.h"
#include "eventpipe/nettrace_source.h"

struct live_options {
    pid_t pid;             /* of the process to attach to, */
    char **command;        /* or else the command to start */
    bool keeps_off_stdout; /* the command's output goes to standard error */
    double seconds;        /* zero for no limit */
    const struct session_request *request;

    /* The first interruption ends the session, and the second gives up on the rest of its trace. */
    const volatile sig_atomic_t *interruptions;
    /* Called after a warning, and often while recording, so that the caller can show both. */
    void (*notify)(void *context);
    void *context;
};

struct live_session {
    struct live_options options;
    struct nettrace_source *source;

    /* For a display of progress. */
    bool is_recording, is_stopping;
    double start; /* by clock_seconds */
    uint64_t bytes;

    struct endpoint endpoint;
    struct child child;
    char root[sizeof "/proc/4294967295/root"];
    int stream, stop_request; /* or -1 */
    uint64_t id;
    double last_heard;
    double stop_failed; /* when, or zero */
    bool has_advised;
};

/* The source's pipeline must be open. Close the session even if this fails. */
bool live_session_open(struct live_session *session, const struct live_options *options,
                       struct nettrace_source *source, struct error *err);
/* The trace, for nettrace_source_read. */
struct byte_source live_session_stream(struct live_session *session);
/* Hangs up on the trace, whether or not it was read to its end. */
void live_session_end_stream(struct live_session *session);
/* Also ends a command that was started, and warns if that failed. `was_read` says that there was no
 * error, so that a command which is ending by itself is given the time to. */
void live_session_close(struct live_session *session, bool was_read);
