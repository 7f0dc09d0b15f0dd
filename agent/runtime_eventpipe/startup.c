/* The agent in a program that has the runtime's EventPipe, which serves the clients. */
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "agent/clock.h"
#include "agent/hook_point.h"
#include "agent/runtime_eventpipe/sessions.h"
#include "agent/runtime_eventpipe/thread_end.h"
#include "agent/runtime_version.h"
#include "agent/threads.h"

NEEDS("tracing", WRAPPED(CLR_LINK_EP_INITIALIZE));
NEEDS("replacing the runtime's sampler", WRAPPED(CLR_LINK_EP_SAMPLE_THREADS));
NEEDS("limits on stalled clients", WRAPPED(CLR_LINK_EP_CREATE_THREAD) " " WRAPPED("accept4"));
NEEDS("flat memory in a long trace", WRAPPED(CLR_LINK_EP_FREE_BUFFER));
NEEDS("flat memory in a long trace", SOAKED_RELEASES);
/* Writing to the runtime's sessions changes its providers and events; see writer.c. */
NEEDS("the agent's samples and stacks", SOAKED_RELEASES);

/* The end of a session waits this long for the runtime's sampling thread, at most. */
#define SAMPLER_REST_NS (50 * MILLISECOND)

enum { RECEIVE_PATIENCE_SECONDS = 1, SEND_PATIENCE_SECONDS = 10 };

WRAPPER(CLR_LINK_EP_INITIALIZE, void, initialize, void)
{
    bool may_patch = runtime_may_be_patched();
    threads_start(may_patch ? thread_end_release : NULL);
    real_initialize();
    if (may_patch)
        sessions_start();
}

/* .NET 8 never unmaps a buffer, and so keeps every event that it has sent. */
WRAPPER(CLR_LINK_EP_FREE_BUFFER, void, free_buffer, void *buffer, size_t size)
{
    if (!runtime_is_one_of("=8.0."))
        real_free_buffer(buffer, size);
    else if (buffer)
        munmap(buffer, size);
}

/* The runtime calls this in a loop, on a thread of its own. The agent's sampler takes its place. */
WRAPPER(CLR_LINK_EP_SAMPLE_THREADS, void, sample_threads, void *thread, void *event)
{
    if (!runtime_may_be_patched()) {
        real_sample_threads(thread, event);
        return;
    }
    struct timespec rest = timespec_of(SAMPLER_REST_NS);
    nanosleep(&rest, NULL);
}

WRAPPER(CLR_LINK_EP_CREATE_THREAD, bool, create_thread, void *run, void *argument, int type,
        void *id)
{
    threads_hide_children(true);
    bool ok = real_create_thread(run, argument, type, id);
    threads_hide_children(false);
    return ok;
}

/* The runtime waits for a client for ever: with its only server thread for a command, and for the
 * rest of a trace while it holds a lock that every new EventSource and the program's exit need. */
static void limit_patience(int fd)
{
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){RECEIVE_PATIENCE_SECONDS},
               sizeof(struct timeval));
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){SEND_PATIENCE_SECONDS},
               sizeof(struct timeval));
}

WRAPPER("accept4", int, accept, int listener, void *address, socklen_t *size, int flags)
{
    if (!thread_serves_diagnostics())
        return real_accept(listener, address, size, flags);
    int fd = real_accept(listener, address, size, flags);
    if (fd < 0)
        return fd;
    limit_patience(fd);
    /* A tool on a busy machine is slow to speak, and may be while nobody else is waiting. */
    poll((struct pollfd[]){{fd, POLLIN}, {listener, POLLIN}}, 2, SEND_PATIENCE_SECONDS * 1000);
    return fd;
}

WRAPPER("connect", int, connect, int fd, const void *address, socklen_t size)
{
    if (thread_serves_diagnostics())
        limit_patience(fd);
    return real_connect(fd, address, size);
}
