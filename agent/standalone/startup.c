/* The agent as an EventPipe of its own, in a program whose runtime has only the stubs of one. */
#include "agent/hook_point.h"
#include "agent/standalone/server.h"
#include "agent/threads.h"

NEEDS("tracing", WRAPPED(CLR_LINK_EP_INITIALIZE));
NEEDS("waiting for a tool at the start", WRAPPED(CLR_LINK_EP_PAUSE));

WRAPPER(CLR_LINK_EP_INITIALIZE, void, initialize, void)
{
    real_initialize();
    threads_start(NULL);
    server_start();
}

WRAPPER(CLR_LINK_EP_PAUSE, void, pause, void)
{
    server_await_resumption();
    real_pause();
}
