/* connection.h: one client, or the file of a trace. Nothing here waits.
 *
 * A connection reads one command, sends its reply, then the trace if it asked for one, and ends. */
#pragma once

#include "agent/standalone/session.h"

struct port;

struct connection {
    int fd;
    bool is_open, is_file, has_command;
    struct port *port;    /* that the client came through; NULL for a file */
    uint64_t deadline_ns; /* for its next progress; zero for none */
    struct sink input, output;
    size_t sent;
    struct standalone_session *session;
};

void connection_open(struct connection *connection, int fd, struct port *port);
void connection_close(struct connection *connection);

/* Reads what the client has sent. True once `input` holds the whole command. It closes the
 * connection if the input ends before that. */
bool connection_receive(struct connection *connection);
/* Sends as much as the client takes, and closes the connection when all is sent or the client has
 * gone. */
void connection_send(struct connection *connection);
void connection_stop_trace(struct connection *connection);
/* The events for which to poll the connection's `fd`. */
short connection_events(const struct connection *connection);
