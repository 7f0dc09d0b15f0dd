/* The input is what the other end of a diagnostics socket sent: to the server in the program as a
 * request, and to the tool as each of the replies that it waits for. */
#include "eventpipe/ipc.h"

#include <assert.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/fuzz/harness.h"

static void ask(struct bytes input)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        abort();
    send(ends[1], input.data, input.size, MSG_DONTWAIT);
    shutdown(ends[1], SHUT_WR);

    struct ipc_provider provider = {"Shop", .arguments = "a=b"};
    struct session_request request = {{&provider, 1}, 1};
    struct error err = {0};
    uint64_t session;
    bool has_dialled = input.size && input.data[0] == 'A';
    bool ok = (!has_dialled || ipc_read_greeting(ends[0], &err)) &&
              ipc_start_tracing(ends[0], &request, &session, &err) && ipc_resume(ends[0], &err) &&
              ipc_stop_tracing(ends[0], session, &err);
    assert(ok || err.text[0]);
    close(ends[0]);
    close(ends[1]);
}

void fuzz_ipc(struct bytes input)
{
    fuzz_ipc_server(input);
    ask(input);
}
