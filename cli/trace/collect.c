/* `trace collect`: a session with a process, as the source of a reading. */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "cli/trace/child.h"
#include "cli/trace/chunks.h"
#include "cli/trace/providers.h"
#include "cli/trace/verbs.h"
#include "eventpipe/endpoint.h"
#include "eventpipe/no_socket.h"
#include "eventpipe/proc.h"

enum { POLL_MILLISECONDS = 100, PATIENCE_SECONDS = 5, DELIVERY_SECONDS = 2 };

static volatile sig_atomic_t interruptions;

struct collector {
    struct trace_options *options;
    struct reading reading;
    struct endpoint endpoint;
    struct child child;
    int stream, stop_request; /* or -1 */
    uint64_t session_id, bytes;
    double start, last_heard;
    double stop_failed; /* when, or zero */
    bool is_stopping, has_advised;
    struct progress progress;
};

static void note_interruption(int signal_number)
{
    (void)signal_number;
    interruptions++;
}

static bool is_time_up(const struct collector *c)
{
    return interruptions ||
           (c->options->seconds && clock_seconds() - c->start >= c->options->seconds);
}

/* Waits a moment for `fd`, which may be -1, and meanwhile serves processes that dial. */
static bool is_readable(struct collector *c, int fd)
{
    struct pollfd watched[] = {{fd, POLLIN},
                               {c->endpoint.is_listening ? c->endpoint.listener : -1, POLLIN}};
    if (poll(watched, COUNT_OF(watched), POLL_MILLISECONDS) > 0 && watched[1].revents)
        endpoint_serve(&c->endpoint);
    return watched[0].revents;
}

static void show_progress(struct collector *c, double now)
{
    uint64_t samples = 0;
    for (enum sample_kind kind = 0; kind < KIND_COUNT; kind++)
        samples += c->reading.profile.kinds_seen[kind];
    progress_draw(&c->progress, "%.0f s, %.1f MB, %" PRIu64 " samples; %s", now - c->start,
                  (double)c->bytes / 1e6, samples, c->is_stopping ? "finishing" : "Ctrl-C stops");
}

static void advise_if_silent(struct collector *c, double now)
{
    if (c->has_advised || now - c->start < PATIENCE_SECONDS || !(c->options->views & TIME_VIEWS) ||
        c->reading.names.is_from_agent || profile_time_samples(&c->reading.profile))
        return;
    c->has_advised = true;
    progress_erase(&c->progress);
    terminal_line(stderr,
                  "aotsym: %s has given no samples yet. On .NET 8 and 9, a NativeAOT program "
                  "must be published with AotSymTracing=true",
                  c->reading.name);
}

/* False if the trace will have no proper end. */
static bool stop_if_due(struct collector *c, double now)
{
    struct error ignored; /* mostly the process has ended, and so will its stream */
    if (!c->is_stopping && is_time_up(c)) {
        c->is_stopping = true;
        c->last_heard = now;
        if (!endpoint_connect(&c->endpoint, &c->stop_request, &ignored) ||
            !ipc_stop_tracing(c->stop_request, c->session_id, &ignored))
            c->stop_failed = clock_seconds();
    }
    if (c->stop_failed && now - c->stop_failed > PATIENCE_SECONDS)
        return false;
    return !c->is_stopping || (interruptions < 2 && now - c->last_heard < IPC_REPLY_SECONDS);
}

static ssize_t read_stream(void *context, void *out, size_t size)
{
    struct collector *c = context;
    for (;;) {
        double now = clock_seconds();
        show_progress(c, now);
        if (!stop_if_due(c, now))
            return 0;
        if (is_readable(c, c->stream))
            break;
        advise_if_silent(c, now);
        if (c->options->format->id == FORMAT_SENTRY && !c->is_stopping)
            chunks_pass_time(&c->reading, (int64_t)((now - c->start - DELIVERY_SECONDS) *
                                                    NANOSECONDS_PER_SECOND));
    }
    ssize_t got = TEMP_FAILURE_RETRY(read(c->stream, out, size));
    c->bytes += got > 0 ? (size_t)got : 0;
    c->last_heard = clock_seconds();
    return got < 0 && errno == ECONNRESET ? 0 : got;
}

static ssize_t read_rundown(void *fd, void *out, size_t size)
{
    struct pollfd watched = {*(int *)fd, POLLIN};
    bool is_ready = TEMP_FAILURE_RETRY(poll(&watched, 1, IPC_REPLY_SECONDS * 1000)) > 0;
    return is_ready ? TEMP_FAILURE_RETRY(read(watched.fd, out, size)) : 0;
}

static void close_if_open(int fd)
{
    if (fd >= 0)
        close(fd);
}

/* A stock runtime names things only when a session ends, so this starts one just to end it. If that
 * fails, frames keep their addresses, which is told at the end. */
static bool ask_for_names(void *context)
{
    struct collector *c = context;
    struct ipc_provider loader = {RUNTIME_PROVIDER, 0x8, LEVEL_INFORMATIONAL, ""};
    struct session_request request = {{&loader, 1}, c->options->session.buffer_megabytes};
    struct error ignored;
    int stream = -1, stop_request = -1;
    uint64_t id;
    bool ok =
        !c->is_stopping && endpoint_connect(&c->endpoint, &stream, &ignored) &&
        ipc_start_tracing(stream, &request, &id, &ignored) &&
        endpoint_connect(&c->endpoint, &stop_request, &ignored) &&
        ipc_stop_tracing(stop_request, id, &ignored) &&
        trace_names_read(&c->reading.names, (struct byte_source){read_rundown, &stream}, &ignored);
    if (ok)
        reading_find_symbols(&c->reading, &ignored);
    close_if_open(stream);
    close_if_open(stop_request);
    return ok;
}

static bool attach(struct collector *c, struct error *err)
{
    const struct trace_options *o = c->options;
    if (!endpoint_find(&c->endpoint, o->pid, err))
        return fail_in(err, c->reading.name);
    if (proc_is_stopped(c->endpoint.task))
        terminal_line(stderr, "aotsym: %s is stopped, by a signal or a debugger; waiting for it",
                      c->reading.name);
    const char *root = arena_printf(&c->options->arena, "/proc/%d/root", c->endpoint.task);
    c->reading.root = endpoint_has_own_root(&c->endpoint) ? root : NULL;

    /* Early, to refuse the wrong program before recording, and to name types as they pass. */
    bool names_types = o->format->id == FORMAT_NETTRACE && o->views & VIEW_BIT(VIEW_ALLOCATION);
    if (o->program || names_types || c->reading.root)
        ask_for_names(c);
    *err = c->reading.symbols_error;
    return !o->program || !err->kind;
}

static bool launch(struct collector *c, struct error *err)
{
    const struct trace_options *o = c->options;
    if (!endpoint_listen(&c->endpoint, err) ||
        !child_start(&c->child, o->command, c->endpoint.path,
                     o->output && staged_is_standard_output(o->output), err))
        return false;
    for (bool has_told = false; !c->endpoint.pid;) {
        double waited = clock_seconds() - c->start;
        if (!child_is_running(&c->child) || (is_time_up(c) && (interruptions || has_told)))
            return fail(err, ERR_UNSUPPORTED, "%s: it did not connect. " NO_SOCKET_ADVICE,
                        c->reading.name);
        if (!has_told && waited > PATIENCE_SECONDS) {
            terminal_line(stderr, "aotsym: still waiting for %s to connect. " NO_SOCKET_ADVICE,
                          c->reading.name);
            has_told = true;
        }
        is_readable(c, -1);
    }
    return true;
}

static bool start_session(struct collector *c, struct error *err)
{
    int resume_request = -1;
    bool ok = endpoint_connect(&c->endpoint, &c->stream, err) &&
              ipc_start_tracing(c->stream, &c->options->session, &c->session_id, err);
    c->start = clock_seconds();
    if (ok && c->options->command)
        ok =
            endpoint_connect(&c->endpoint, &resume_request, err) && ipc_resume(resume_request, err);
    close_if_open(resume_request);
    return ok || fail_in(err, c->reading.name);
}

/* A program whose trace ended by itself is ending too, and may take its time. */
static void see_child_out(struct collector *c, bool ok)
{
    while (ok && child_is_running(&c->child) && !is_time_up(c))
        is_readable(c, -1);
    bool was_stopped = c->is_stopping && !c->reading.trace.blocks.is_cut_off;
    if (c->child.pid)
        child_end(&c->child, was_stopped || !ok ? c->endpoint.pid : 0);
    int status = c->child.status;
    if (WIFSIGNALED(status))
        terminal_line(stderr, "aotsym: %s was ended by signal %d", c->reading.name,
                      WTERMSIG(status));
    else if (status)
        terminal_line(stderr, "aotsym: %s exited with %d", c->reading.name, WEXITSTATUS(status));
}

int trace_collect(struct trace_options *options)
{
    providers_choose(options);
    if (options->sentry.transaction &&
        !(options->seconds && options->seconds < SENTRY_TRANSACTION_SECONDS))
        options->seconds = SENTRY_TRANSACTION_SECONDS;
    struct collector c = {options, .stream = -1, .stop_request = -1, .start = clock_seconds(),
                          .progress = progress_start()};
    struct sigaction action = {.sa_handler = note_interruption};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    signal(SIGPIPE, SIG_IGN); /* so that a program that we started is seen out */

    struct error err;
    const char *name = options->command ? *options->command
                                        : arena_printf(&options->arena, "process %d", options->pid);
    bool ok = reading_open(&c.reading, options, name, &err);
    c.reading.ask_for_names = ask_for_names;
    c.reading.context = &c;
    ok = ok && (options->command ? launch : attach)(&c, &err) && start_session(&c, &err) &&
         reading_run(&c.reading, (struct byte_source){read_stream, &c}, &err);
    progress_erase(&c.progress);
    close_if_open(c.stream);
    if (ok)
        providers_warn_of_silence(&c.reading);
    int code = ok ? reading_finish(&c.reading) : command_fail(&err);
    see_child_out(&c, ok);
    close_if_open(c.stop_request);
    endpoint_close(&c.endpoint);
    reading_close(&c.reading);
    return code;
}
