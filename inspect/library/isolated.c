#include "inspect/library/isolated.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { READ_SIZE_LIMIT = 256 << 10 };

/* What the child sends. `size` bytes of text follow, except after a read. */
struct request {
    enum { REQUEST_READ, REQUEST_WARN, REQUEST_ANSWER, REQUEST_FAIL } kind;
    uint64_t address, size;
};

/* The parent's reply to a read, which `size` bytes follow. */
struct reply {
    uint64_t size;
    bool is_interrupted;
};

static bool send_all(int channel, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = send(channel, (const char *)data + done, size - done, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR)
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

static bool receive_all(int channel, void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = recv(channel, (char *)data + done, size - done, 0);
        if (!count || (count < 0 && errno != EINTR))
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

struct child {
    struct target *target;
    int channel;
};

static size_t read_through_parent(void *context, uint64_t address, void *out, size_t size)
{
    const struct child *child = context;
    struct request request = {REQUEST_READ, address, size};
    struct reply reply;
    if (!send_all(child->channel, &request, sizeof request) ||
        !receive_all(child->channel, &reply, sizeof reply) ||
        !receive_all(child->channel, out, reply.size))
        _exit(EXIT_FAILURE); /* the debugger has ended */
    child->target->is_interrupted = reply.is_interrupted;
    return reply.size;
}

static void send_text(int channel, int kind, const void *text, size_t size)
{
    if (send_all(channel, &(struct request){kind, .size = size}, sizeof(struct request)))
        send_all(channel, text, size);
}

/* None of the debugger's handlers may run here, for a signal or at exit. libdw calls exit when it
 * runs out of memory. */
static void part_from_debugger(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    atexit(memory_exhausted);
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
}

/* See oom_score_adj in proc(5). */
static void volunteer_to_be_killed(void)
{
    static const char highest[] = "1000";
    int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (fd >= 0 && write(fd, highest, strlen(highest)) >= 0)
        close(fd);
}

_Noreturn static void run_child(struct child child, isolated_report *report, void *context)
{
    struct target *target = child.target;
    part_from_debugger();
    volunteer_to_be_killed();
    target->read = read_through_parent;
    target->context = &child;

    struct buffer text = {0};
    size_t old_warnings = target->warnings.count;
    bool ok = report(target, context, &text);
    for (size_t i = old_warnings; i < target->warnings.count; i++)
        send_text(child.channel, REQUEST_WARN, target->warnings.items[i],
                  strlen(target->warnings.items[i]));
    send_text(child.channel, ok ? REQUEST_ANSWER : REQUEST_FAIL, text.data, text.size);
    _exit(EXIT_SUCCESS);
}

/* Makes `buffer` empty, with room for more than `size` bytes. Unlike buffer_reserve, it can fail.
 */
static bool try_to_reserve(struct buffer *buffer, size_t size)
{
    buffer->size = 0;
    if (size < buffer->capacity)
        return true;
    buffer_deinit(buffer);
    buffer->data = malloc(size + 2);
    buffer->capacity = buffer->data ? size + 2 : 0;
    return buffer->data;
}

static void serve_read(struct target *target, int channel, struct request request, uint8_t *room)
{
    struct reply reply = {target->read(target->context, request.address, room, request.size)};
    reply.is_interrupted = target->is_interrupted;
    if (send_all(channel, &reply, sizeof reply))
        send_all(channel, room, reply.size);
}

/* False if the child ended without a last word. */
static bool serve(struct target *target, int channel, struct buffer *text, enum isolated_end *out)
{
    for (struct request request; receive_all(channel, &request, sizeof request);) {
        if (request.kind == REQUEST_READ && request.size > READ_SIZE_LIMIT)
            request.size = READ_SIZE_LIMIT;
        if (!try_to_reserve(text, request.size)) {
            *out = ISOLATED_OUT_OF_MEMORY;
            return true;
        }
        if (request.kind == REQUEST_READ) {
            serve_read(target, channel, request, text->data);
            continue;
        }
        if (!receive_all(channel, text->data, request.size))
            break;
        text->size = request.size;
        if (request.kind != REQUEST_WARN) {
            *out = request.kind == REQUEST_ANSWER ? ISOLATED_ANSWERED : ISOLATED_FAILED;
            return true;
        }
        target_warn(target, "%s", buffer_cstring(text));
    }
    return false;
}

static enum isolated_end fail_to_start(int error, struct buffer *out)
{
    if (error == ENOMEM)
        return ISOLATED_OUT_OF_MEMORY;
    buffer_printf(out, "no process can be started for the report: %s", strerror(error));
    return ISOLATED_FAILED;
}

enum isolated_end isolated_run(struct target *target, isolated_report *report, void *context,
                               struct buffer *out)
{
    int ends[2], status = 0;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_to_start(errno, out);
    pid_t pid = fork();
    int error = errno;
    close(ends[pid == 0 ? 0 : 1]);
    if (pid == 0)
        run_child((struct child){target, ends[1]}, report, context);

    enum isolated_end end;
    bool has_ended_well = pid > 0 && serve(target, ends[0], out, &end);
    close(ends[0]);
    if (pid < 0)
        return fail_to_start(error, out);
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    if (has_ended_well)
        return end;
    if (!WIFSIGNALED(status) || WTERMSIG(status) == SIGKILL)
        return ISOLATED_OUT_OF_MEMORY;
    out->size = 0;
    buffer_printf(out, "the report crashed: %s", strsignal(WTERMSIG(status)));
    return ISOLATED_FAILED;
}
