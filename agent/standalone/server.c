#include "agent/standalone/server.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "agent/clock.h"
#include "agent/standalone/connection.h"
#include "agent/standalone/port.h"
#include "agent/standalone/replies.h"
#include "agent/threads.h"
#include "base/unicode.h"

#define SEAL_INTERVAL_NS (50 * MILLISECOND)
#define EXIT_PATIENCE_NS (2 * SECOND)
#define SILENT_SUSPENSION_NS (5 * SECOND)

enum { CONNECTION_LIMIT = 2 * SUBSCRIBER_LIMIT };

/* The server's thread holds this except while it polls. */
static pthread_mutex_t serving = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t resumed = PTHREAD_COND_INITIALIZER;
static struct port ports[PORT_LIMIT];
static size_t port_count;
static struct connection connections[CONNECTION_LIMIT];
static pid_t server_pid;
static bool has_stopped;

/* The first that is open from `start` on, or NULL. */
static struct connection *open_from(struct connection *start)
{
    while (start < connections + CONNECTION_LIMIT && !start->is_open)
        start++;
    return start < connections + CONNECTION_LIMIT ? start : NULL;
}

/* When all are taken, the client that has been silent longest makes way. Traces cannot fill them.
 */
static struct connection *free_connection(void)
{
    struct connection *stalest = NULL;
    for (struct connection *c = connections; c < connections + CONNECTION_LIMIT; c++) {
        if (!c->is_open)
            return c;
        if (c->deadline_ns && (!stalest || c->deadline_ns < stalest->deadline_ns))
            stalest = c;
    }
    if (stalest)
        connection_close(stalest);
    return stalest;
}

static uint32_t set_variable(const struct ipc_command *command)
{
    size_t name_size = 2 * command->name.size + 1, value_size = 2 * command->value.size + 1;
    char *name = malloc(name_size + value_size);
    if (!name)
        return ERROR_FAILED;
    char *value = name + name_size;
    utf16_to_utf8(command->name.data, command->name.size / 2, name, name_size);
    utf16_to_utf8(command->value.data, command->value.size / 2, value, value_size);
    int result = command->value.size ? setenv(name, value, true) : unsetenv(name);
    free(name);
    return result == 0 ? 0 : ERROR_BAD_ARGUMENT;
}

static uint32_t carry_out(struct connection *connection, const struct ipc_command *command)
{
    struct sink *out = &connection->output;
    uint32_t error = 0;
    switch (command->code) {
    case COMMAND_COLLECT_TRACING:
        connection->session = session_start(&command->request, command->buffer_megabytes);
        if (!connection->session)
            return ERROR_FAILED;
        reply_number(out, connection->session->id, 8);
        break;
    case COMMAND_STOP_TRACING:
        for (struct connection *c = open_from(connections); c; c = open_from(c + 1))
            if (c->session && c->session->id == command->session_id && !c->is_file)
                connection_stop_trace(c);
        reply_number(out, command->session_id, 8);
        break;
    case COMMAND_RESUME:
        connection->port->setting.suspends = false;
        pthread_cond_signal(&resumed);
        reply_number(out, 0, 4);
        break;
    case COMMAND_ENVIRONMENT:
        reply_environment(out);
        break;
    case COMMAND_SET_VARIABLE:
        error = set_variable(command);
        if (!error)
            reply_number(out, 0, 4);
        break;
    default:
        reply_process_info(out, command->code);
    }
    return error;
}

static void serve(struct connection *connection, short events)
{
    if (connection->has_command && events & (POLLHUP | POLLERR | POLLNVAL)) {
        connection_close(connection);
    } else if (!connection->has_command && events && connection_receive(connection)) {
        struct ipc_command command;
        uint32_t error = ipc_command_parse(sink_bytes(&connection->input), &command);
        if (error || (error = carry_out(connection, &command)))
            reply_error(&connection->output, error);
    }
}

static bool is_standing_by(const struct port *port)
{
    for (struct connection *c = open_from(connections); c; c = open_from(c + 1))
        if (c->port == port && !c->has_command)
            return true;
    return false;
}

/* A tool that listens gets a new connection whenever it has used the last, or has started again. */
static void take_client(struct port *port, uint64_t now_ns)
{
    int fd = port_take_client(port, now_ns);
    struct connection *connection = fd >= 0 ? free_connection() : NULL;
    if (connection)
        connection_open(connection, fd, port);
    else if (fd >= 0)
        close(fd);
    if (connection && !port->setting.listens) {
        connection->deadline_ns = 0;
        message_advertise(&connection->output);
    }
}

struct watch {
    struct pollfd fds[PORT_LIMIT + CONNECTION_LIMIT];
    struct connection *connections[PORT_LIMIT + CONNECTION_LIMIT];
    size_t count;
    uint64_t due_ns;
};

static void wake_by(struct watch *watch, uint64_t time_ns)
{
    if (time_ns && time_ns < watch->due_ns)
        watch->due_ns = time_ns;
}

static void watch_ports(struct watch *watch, uint64_t now_ns)
{
    for (struct port *port = ports; port < ports + port_count; port++) {
        bool needs_client = port->setting.listens || !is_standing_by(port);
        if (needs_client && !port->setting.listens && now_ns >= port->retry_ns)
            take_client(port, now_ns);
        bool is_resting = now_ns < port->retry_ns;
        if (needs_client && is_resting)
            wake_by(watch, port->retry_ns);
        watch->fds[watch->count++] = (struct pollfd){is_resting ? -1 : port->fd, POLLIN};
    }
}

static void watch_connections(struct watch *watch, uint64_t now_ns)
{
    for (struct connection *c = open_from(connections); c; c = open_from(c + 1)) {
        if (c->session)
            wake_by(watch, (now_ns / SEAL_INTERVAL_NS + 1) * SEAL_INTERVAL_NS);
        wake_by(watch, c->deadline_ns);
        watch->connections[watch->count] = c;
        watch->fds[watch->count++] = (struct pollfd){c->fd, connection_events(c)};
    }
}

static int timeout_of(const struct watch *watch, uint64_t now_ns)
{
    return watch->due_ns == UINT64_MAX ? -1
           : watch->due_ns <= now_ns   ? 0
                                       : (int)((watch->due_ns - now_ns) / MILLISECOND + 1);
}

static void send_all(uint64_t now_ns)
{
    for (struct connection *c = open_from(connections); c; c = open_from(c + 1)) {
        if (c->session && !c->output.size)
            session_seal(c->session);
        connection_send(c);
        if (c->deadline_ns && now_ns >= c->deadline_ns)
            connection_close(c);
    }
}

static void *run_server(void *unused)
{
    prctl(PR_SET_NAME, "aotsym server");
    pthread_mutex_lock(&serving);
    while (!has_stopped) {
        struct watch watch = {.due_ns = UINT64_MAX};
        uint64_t now_ns = clock_now();
        send_all(now_ns);
        watch_ports(&watch, now_ns);
        watch_connections(&watch, now_ns);

        pthread_mutex_unlock(&serving);
        if (poll(watch.fds, watch.count, timeout_of(&watch, now_ns)) < 0)
            poll(NULL, 0, SEAL_INTERVAL_NS / MILLISECOND);
        pthread_mutex_lock(&serving);

        for (size_t i = port_count; i < watch.count && !has_stopped; i++)
            serve(watch.connections[i], watch.fds[i].revents);
        for (size_t i = 0; i < port_count && !has_stopped; i++)
            if (watch.fds[i].revents)
                take_client(&ports[i], clock_now());
    }
    pthread_mutex_unlock(&serving);
    return unused;
}

static void end_all_traces(void *unused)
{
    (void)unused;
    pthread_mutex_lock(&serving);
    has_stopped = true;
    for (size_t i = 0; i < port_count; i++)
        port_remove(&ports[i]);
    for (struct connection *c = open_from(connections); c; c = open_from(c + 1)) {
        if (c->session)
            connection_stop_trace(c);
        else if (!c->has_command)
            connection_close(c);
    }
    uint64_t now_ns = clock_now(), deadline_ns = now_ns + EXIT_PATIENCE_NS;
    for (struct watch watch; now_ns < deadline_ns; now_ns = clock_now()) {
        watch = (struct watch){.due_ns = deadline_ns};
        send_all(now_ns);
        watch_connections(&watch, now_ns);
        if (!watch.count)
            break;
        poll(watch.fds, watch.count, timeout_of(&watch, now_ns));
    }
    pthread_mutex_unlock(&serving);
}

static void stop_server(void)
{
    if (getpid() == server_pid) /* and not a child that was forked */
        aotsym_run_on_side_stack(end_all_traces, NULL);
}

static bool start_file_trace(void)
{
    struct trace_setting setting;
    if (!settings_trace(&setting))
        return false;
    int fd = open(setting.path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NONBLOCK, 0666);
    if (fd < 0) {
        fprintf(stderr, "aotsym: %s: no trace can be written: %s\n", setting.path, strerror(errno));
        return false;
    }
    struct connection *connection = free_connection();
    connection_open(connection, fd, NULL);
    connection->is_file = connection->has_command = true;
    connection->session = session_start(&setting.request, setting.buffer_megabytes);
    return true;
}

void server_start(void)
{
    struct port_setting settings[PORT_LIMIT];
    for (size_t i = 0, count = settings_ports(settings); i < count; i++)
        port_count += port_open(&ports[port_count], &settings[i]);
    if (!start_file_trace() && !port_count)
        return;
    server_pid = getpid();
    if (thread_start_own(run_server))
        atexit(stop_server);
    else
        stop_server();
}

static const struct port *suspending_port(void)
{
    for (size_t i = 0; i < port_count && !has_stopped; i++)
        if (ports[i].setting.suspends)
            return &ports[i];
    return NULL;
}

void server_await_resumption(void)
{
    struct timespec silent_until = timespec_of(clock_read(CLOCK_REALTIME) + SILENT_SUSPENSION_NS);
    pthread_mutex_lock(&serving);
    while (suspending_port() && pthread_cond_timedwait(&resumed, &serving, &silent_until) == 0)
        continue;
    const struct port *port = suspending_port();
    if (port)
        fprintf(stderr, "aotsym: the program waits for a diagnostics tool on %s to resume it\n",
                port->setting.address.sun_path);
    while (suspending_port())
        pthread_cond_wait(&resumed, &serving);
    pthread_mutex_unlock(&serving);
}
