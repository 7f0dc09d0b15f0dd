#include "agent/standalone/port.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/clock.h"

#define SHORTEST_PAUSE_NS (10 * MILLISECOND)
#define LONGEST_PAUSE_NS (500 * MILLISECOND)

enum { BACKLOG = 255, SOCKET_FLAGS = SOCK_CLOEXEC | SOCK_NONBLOCK };

/* bind gives the file the mode that the socket has. If the name is taken, another runtime in this
 * process has it. */
bool port_open(struct port *port, const struct port_setting *setting)
{
    *port = (struct port){*setting, -1};
    if (!setting->listens)
        return true;
    const struct sockaddr *address = (const struct sockaddr *)&setting->address;
    port->fd = socket(AF_UNIX, SOCK_STREAM | SOCKET_FLAGS, 0);
    if (port->fd < 0)
        return false;
    if (fchmod(port->fd, S_IRUSR | S_IWUSR) == 0 &&
        bind(port->fd, address, sizeof setting->address) == 0) {
        if (listen(port->fd, BACKLOG) == 0)
            return true;
        port_remove(port);
    }
    close(port->fd);
    return false;
}

void port_remove(struct port *port)
{
    if (port->setting.listens)
        unlink(port->setting.address.sun_path);
}

static int dial(const struct sockaddr_un *address)
{
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCKET_FLAGS, 0);
    if (fd < 0 || connect(fd, (const struct sockaddr *)address, sizeof *address) == 0)
        return fd;
    close(fd);
    return -1;
}

int port_take_client(struct port *port, uint64_t now_ns)
{
    bool listens = port->setting.listens;
    int fd = listens ? accept4(port->fd, NULL, NULL, SOCKET_FLAGS) : dial(&port->setting.address);
    uint64_t pause_ns = fd >= 0 ? 0 : port->pause_ns + port->pause_ns / 4;
    port->pause_ns = pause_ns < SHORTEST_PAUSE_NS  ? SHORTEST_PAUSE_NS
                     : pause_ns > LONGEST_PAUSE_NS ? LONGEST_PAUSE_NS
                                                   : pause_ns;
    /* A tool that hangs up at once must not be called in a tight loop either. */
    port->retry_ns = fd >= 0 && listens ? 0 : now_ns + port->pause_ns;
    return fd;
}
