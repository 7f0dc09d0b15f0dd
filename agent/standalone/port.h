/* port.h: a Unix socket on which the program listens, or one that it connects to. */
#pragma once

#include "agent/standalone/settings.h"

struct port {
    struct port_setting setting;
    int fd; /* that listens, or -1 */
    uint64_t retry_ns, pause_ns;
};

/* A socket that listens is for its owner only. */
bool port_open(struct port *port, const struct port_setting *setting);
void port_remove(struct port *port);
/* Accepts or connects, without waiting. Returns -1 if it cannot, and says when to try again. */
int port_take_client(struct port *port, uint64_t now_ns);
