/* settings.h: the runtime's environment variables for diagnostics. */
#pragma once

#include <limits.h>
#include <sys/un.h>

#include "agent/request.h"

enum { PORT_LIMIT = 8 };

struct port_setting {
    struct sockaddr_un address;
    bool listens;  /* else the program connects to a tool there */
    bool suspends; /* the program's start, until a tool on this port resumes it */
};

/* Lists the default socket and those of DOTNET_DiagnosticPorts, or none if diagnostics are off.
 * Returns how many. */
size_t settings_ports(struct port_setting out[PORT_LIMIT]);

struct trace_setting {
    struct request request;
    uint32_t buffer_megabytes;
    char path[PATH_MAX];
};

/* Reads the settings of the trace that DOTNET_EnableEventPipe asks for. False if it asks for
 * none. */
bool settings_trace(struct trace_setting *out);
