/* no_socket.h: finds out why a process has no diagnostics socket that can be reached. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

#define SOCKET_NAME_START "dotnet-diagnostic-"

/* For when no cause can be seen. */
#define NO_SOCKET_ADVICE                                                                           \
    "A NativeAOT program must be published with AotSymTracing=true, and DOTNET_EnableDiagnostics " \
    "must not be 0"

/* Always fails, with a message that calls the process "it". For `task`, see proc.h. `folder` is
 * where it would make its socket. */
bool no_socket_explain(pid_t task, const char *folder, struct error *err);
