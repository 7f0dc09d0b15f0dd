/* ipc.h: a client of the .NET diagnostics protocol, which takes one command on each connection.
 *
 * See ipc-protocol.md in dotnet/diagnostics. endpoint.h makes the connections. Errors do not name
 * the process. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <stdint.h>

enum { IPC_REPLY_SECONDS = 30 };

struct ipc_provider {
    const char *name;
    uint64_t keywords;
    uint32_t level;
    const char *arguments; /* "key=value;key=value", or "" */
};

struct session_request {
    VEC(struct ipc_provider) providers;
    uint32_t buffer_megabytes;
};

/* Starts a session. On success the trace follows on `fd`, with a rundown at its end. */
bool ipc_start_tracing(int fd, const struct session_request *request, uint64_t *session_id,
                       struct error *err);
/* Stops a session. This does not wait for the reply, which comes only once the rest of the trace
 * has been read. Keep `fd` open until then. */
bool ipc_stop_tracing(int fd, uint64_t session_id, struct error *err);
/* Lets a runtime go on that is waiting at its start. */
bool ipc_resume(int fd, struct error *err);
/* Reads what a runtime sends first when it is the one that connects. */
bool ipc_read_greeting(int fd, struct error *err);
