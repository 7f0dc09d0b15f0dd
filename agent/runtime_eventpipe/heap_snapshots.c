/* Refuses a request for a heap snapshot on .NET 8 and 9, whose EventPipe would accept it and never
 * send one. dotnet-monitor would then wait without end. */
#include <sys/socket.h>

#include "agent/hook_point.h"
#include "agent/protocol.h"
#include "agent/runtime_version.h"
#include "agent/threads.h"

#define RELEASES_WITHOUT_SNAPSHOTS "=8.0.|=9.0."

/* Clients send such a request in one piece, and it is far shorter than this. */
enum { REQUEST_SIZE_LIMIT = 1024 };

WRAPPER("recv", ssize_t, receive, int fd, void *buffer, size_t size, int flags);

static bool asks_for_snapshot(struct bytes message)
{
    struct ipc_command command;
    ipc_command_parse(message, &command);
    return command.wants_heap_snapshot;
}

static void refuse(int fd)
{
    struct sink reply = {0};
    reply_error(&reply, ERROR_NOT_SUPPORTED);
    if (!reply.failed)
        send(fd, reply.data, reply.size, MSG_NOSIGNAL);
    sink_deinit(&reply);
}

/* After a refusal, the runtime is told that the client has hung up, and closes the connection. */
__attribute__((noinline)) static ssize_t receive_header(int fd, void *header, int flags)
{
    uint8_t message[REQUEST_SIZE_LIMIT];
    ssize_t size = real_receive(fd, message, sizeof message, flags | MSG_PEEK);
    if (size <= 0)
        return size;
    if (!asks_for_snapshot((struct bytes){message, (size_t)size}))
        return real_receive(fd, header, MESSAGE_HEADER_SIZE, flags);
    real_receive(fd, message, (size_t)size, flags);
    refuse(fd);
    return 0;
}

/* The runtime's server reads a command's header first, by itself. */
ssize_t wrap_receive(int fd, void *buffer, size_t size, int flags)
{
    if (size == MESSAGE_HEADER_SIZE && thread_serves_diagnostics() &&
        runtime_is_one_of(RELEASES_WITHOUT_SNAPSHOTS))
        return receive_header(fd, buffer, flags);
    return real_receive(fd, buffer, size, flags);
}
