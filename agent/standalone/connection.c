#include "agent/standalone/connection.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/clock.h"
#include "agent/protocol.h"

/* How long a client may stall over a command, a reply, or the rest of a trace that has stopped. */
#define PATIENCE_NS (60 * SECOND)

/* So that one fast trace does not keep the other clients waiting. */
enum { CHUNKS_AT_A_TIME = 32 };

static void note_progress(struct connection *connection)
{
    bool is_recording = connection->session && connection->session->is_recording;
    connection->deadline_ns = is_recording ? 0 : clock_now() + PATIENCE_NS;
}

void connection_open(struct connection *connection, int fd, struct port *port)
{
    *connection = (struct connection){fd, .is_open = true, .port = port};
    note_progress(connection);
}

void connection_close(struct connection *connection)
{
    session_close(connection->session);
    close(connection->fd);
    sink_deinit(&connection->input);
    sink_deinit(&connection->output);
    *connection = (struct connection){0};
}

static bool would_block(ssize_t result)
{
    return result < 0 && (errno == EAGAIN || errno == EINTR);
}

bool connection_receive(struct connection *connection)
{
    struct sink *input = &connection->input;
    for (size_t size; input->size < (size = message_size(sink_bytes(input)));) {
        uint8_t part[1024];
        size_t missing = size - input->size;
        ssize_t got = recv(connection->fd, part, missing < sizeof part ? missing : sizeof part, 0);
        if (would_block(got))
            return false;
        sink_add(input, part, got > 0 ? (size_t)got : 0);
        if (got <= 0 || input->failed) {
            connection_close(connection);
            return false;
        }
        note_progress(connection);
    }
    connection->has_command = true;
    return true;
}

/* False if it would have to wait, or has closed the connection. */
static bool send_output(struct connection *connection)
{
    const struct sink *output = &connection->output;
    while (connection->sent < output->size) {
        const uint8_t *rest = output->data + connection->sent;
        size_t size = output->size - connection->sent;
        ssize_t sent = 0; /* which closes the connection, if the output is incomplete */
        if (!output->failed && connection->is_file)
            sent = write(connection->fd, rest, size);
        else if (!output->failed)
            sent = send(connection->fd, rest, size, MSG_NOSIGNAL);
        if (sent <= 0) {
            if (!would_block(sent))
                connection_close(connection);
            return false;
        }
        connection->sent += (size_t)sent;
        if (connection->has_command)
            note_progress(connection);
    }
    sink_deinit(&connection->output);
    connection->sent = 0;
    return true;
}

void connection_send(struct connection *connection)
{
    for (int i = 0; i < CHUNKS_AT_A_TIME && send_output(connection); i++) {
        struct standalone_session *session = connection->session;
        if (session && session_take(session, &connection->output))
            continue;
        if (connection->has_command && !(session && session->is_recording))
            connection_close(connection);
        return;
    }
}

void connection_stop_trace(struct connection *connection)
{
    session_stop(connection->session);
    note_progress(connection);
}

short connection_events(const struct connection *connection)
{
    return (short)((connection->has_command ? 0 : POLLIN) |
                   (connection->output.size ? POLLOUT : 0));
}
