/* The agent as an EventPipe of its own, in a program whose runtime has only the stubs of one. */
#include "agent/hook_point.h"
#include "agent/standalone/server.h"
#include "agent/threads.h"

#define INITIALIZE "_Z20EventPipe_Initializev"
#define PAUSE "_Z43DiagnosticServer_PauseForDiagnosticsMonitorv"

NEEDS("tracing", WRAPPED(INITIALIZE));
NEEDS("waiting for a tool at the start", WRAPPED(PAUSE));

WRAPPER(INITIALIZE, void, initialize, void)
{
    real_initialize();
    threads_start(NULL);
    server_start();
}

WRAPPER(PAUSE, void, pause, void)
{
    server_await_resumption();
    real_pause();
}
