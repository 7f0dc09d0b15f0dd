/* endpoint.h: where connections to a runtime come from: its socket, or ours, which it dials.
 *
 * An endpoint is safe to close while zeroed. Errors do not name the process. */
#pragma once

#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/vec.h"

struct endpoint {
    pid_t pid;  /* zero while none has dialled */
    pid_t task; /* after endpoint_find, a thread of it that is alive; see proc.h */
    char path[PATH_MAX];

    bool is_listening;
    int listener;
    int offered; /* a connection that the runtime has made and we have not used, or -1 */
    VEC(struct bystander {
        pid_t pid;
        int fd;
    })
    bystanders;
};

/* Finds a process's socket, in its own mount and pid namespaces, or says why there is none. `id`
 * may be that of any of its threads. */
bool endpoint_find(struct endpoint *endpoint, pid_t id, struct error *err);
/* Whether the process sees other files than we do, as in a container. */
bool endpoint_has_own_root(const struct endpoint *endpoint);
/* Makes a socket in a new private folder, for $DOTNET_DiagnosticPorts. */
bool endpoint_listen(struct endpoint *endpoint, struct error *err);
/* Takes the connections that are waiting at `listener`. The first process to dial is the one to
 * trace. Any other, such as its child, is told to go on. */
void endpoint_serve(struct endpoint *endpoint);
/* Gives a connection for one command, for the caller to close. */
bool endpoint_connect(struct endpoint *endpoint, int *fd, struct error *err);
void endpoint_close(struct endpoint *endpoint);
