/* port.h: a Unix socket on which the program listens, or one that it connects to. */
#pragma once

#include "agent/standalone/settings.h"

struct port {
    struct port_setting setting;
    int fd; /* the socket that listens, or -1 */
    uint64_t retry_ns, pause_ns;
};

/* Prepares the port, and listens if the setting says so. Only the socket's owner can connect to
 * it. */
bool port_open(struct port *port, const struct port_setting *setting);
void port_remove(struct port *port);
/* Accepts or connects, without waiting, and returns the descriptor. If it cannot, it returns -1 and
 * sets `retry_ns`. */
int port_take_client(struct port *port, uint64_t now_ns);
