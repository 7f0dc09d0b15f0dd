#include "eventpipe/live_session.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "eventpipe/no_socket.h"
#include "eventpipe/proc.h"

enum { POLL_MILLISECONDS = 100, PATIENCE_SECONDS = 5, DELIVERY_SECONDS = 2 };

static const char *name_of(const struct live_session *s)
{
    return s->source->pipeline->options.source_name;
}

static void notify(const struct live_session *s)
{
    s->options.notify(s->options.context);
}

/* The caller hears of it at once, since a long wait may follow. */
#define warn(session, ...)                                                                         \
    (warnings_add(&(session)->source->pipeline->warnings, __VA_ARGS__), notify(session))

static bool is_time_up(const struct live_session *s)
{
    return *s->options.interruptions ||
           (s->options.seconds && clock_seconds() - s->start >= s->options.seconds);
}

/* Waits a moment for `fd`, which may be -1, and meanwhile serves processes that dial. */
static bool is_readable(struct live_session *s, int fd)
{
    struct pollfd watched[] = {{fd, POLLIN},
                               {s->endpoint.is_listening ? s->endpoint.listener : -1, POLLIN}};
    if (poll(watched, COUNT_OF(watched), POLL_MILLISECONDS) > 0 && watched[1].revents)
        endpoint_serve(&s->endpoint);
    return watched[0].revents;
}

static void advise_if_silent(struct live_session *s, double now)
{
    if (s->has_advised || now - s->start < PATIENCE_SECONDS ||
        !(s->source->pipeline->options.views & TIME_VIEWS) || s->source->names.is_from_agent ||
        profile_time_samples(&s->source->pipeline->profile))
        return;
    s->has_advised = true;
    warn(s,
         "%s has given no samples yet. On .NET 8 and 9, a NativeAOT program "
         "must be published with AotSymTracing=true",
         name_of(s));
}

/* False if the trace will have no proper end. */
static bool stop_if_due(struct live_session *s, double now)
{
    struct error ignored; /* mostly the process has ended, and so will its stream */
    if (!s->is_stopping && is_time_up(s)) {
        s->is_stopping = true;
        s->last_heard = now;
        if (!endpoint_connect(&s->endpoint, &s->stop_request, &ignored) ||
            !ipc_stop_tracing(s->stop_request, s->id, &ignored))
            s->stop_failed = clock_seconds();
    }
    if (s->stop_failed && now - s->stop_failed > PATIENCE_SECONDS)
        return false;
    return !s->is_stopping ||
           (*s->options.interruptions < 2 && now - s->last_heard < IPC_REPLY_SECONDS);
}

static ssize_t read_stream(void *context, void *out, size_t size)
{
    struct live_session *s = context;
    for (;;) {
        double now = clock_seconds();
        notify(s);
        if (!stop_if_due(s, now))
            return 0;
        if (is_readable(s, s->stream))
            break;
        advise_if_silent(s, now);
        if (!s->is_stopping)
            pipeline_pass_time(s->source->pipeline, (int64_t)((now - s->start - DELIVERY_SECONDS) *
                                                              NANOSECONDS_PER_SECOND));
    }
    ssize_t got = TEMP_FAILURE_RETRY(read(s->stream, out, size));
    s->bytes += got > 0 ? (size_t)got : 0;
    s->last_heard = clock_seconds();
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
    struct live_session *s = context;
    struct ipc_provider loader = {RUNTIME_PROVIDER, KEYWORD_LOADER, LEVEL_INFORMATIONAL, ""};
    struct session_request request = {{&loader, 1}, s->options.request->buffer_megabytes};
    struct error ignored;
    int stream = -1, stop_request = -1;
    uint64_t id;
    bool ok =
        !s->is_stopping && endpoint_connect(&s->endpoint, &stream, &ignored) &&
        ipc_start_tracing(stream, &request, &id, &ignored) &&
        endpoint_connect(&s->endpoint, &stop_request, &ignored) &&
        ipc_stop_tracing(stop_request, id, &ignored) &&
        trace_names_read(&s->source->names, (struct byte_source){read_rundown, &stream}, &ignored);
    if (ok)
        nettrace_source_find_symbols(s->source, &ignored);
    close_if_open(stream);
    close_if_open(stop_request);
    return ok;
}

static bool attach(struct live_session *s, struct error *err)
{
    const struct live_options *o = &s->options;
    if (!endpoint_find(&s->endpoint, o->pid, err))
        return fail_in(err, name_of(s));
    if (proc_is_stopped(s->endpoint.task))
        warn(s, "%s is stopped, by a signal or a debugger; waiting for it", name_of(s));
    snprintf(s->root, sizeof s->root, "/proc/%d/root", s->endpoint.task);
    s->source->root = endpoint_has_own_root(&s->endpoint) ? s->root : NULL;

    /* Early, to refuse the wrong program before recording, and to name types as they pass. */
    const struct pipeline_options *wanted = &s->source->pipeline->options;
    bool names_types =
        wanted->format == FORMAT_OF_SOURCE && wanted->views & VIEW_BIT(VIEW_ALLOCATION);
    if (s->source->program || names_types || s->source->root)
        ask_for_names(s);
    *err = s->source->symbols_error;
    return !s->source->program || !err->kind;
}

static bool launch(struct live_session *s, struct error *err)
{
    const struct live_options *o = &s->options;
    if (!endpoint_listen(&s->endpoint, err) ||
        !child_start(&s->child, o->command, s->endpoint.path, o->keeps_off_stdout, err))
        return false;
    for (bool has_told = false; !s->endpoint.pid;) {
        double waited = clock_seconds() - s->start;
        if (!child_is_running(&s->child) ||
            (is_time_up(s) && (*s->options.interruptions || has_told)))
            return fail(err, ERR_UNSUPPORTED, "%s: it did not connect. " NO_SOCKET_ADVICE,
                        name_of(s));
        if (!has_told && waited > PATIENCE_SECONDS) {
            warn(s, "still waiting for %s to connect. " NO_SOCKET_ADVICE, name_of(s));
            has_told = true;
        }
        is_readable(s, -1);
    }
    return true;
}

static bool start_session(struct live_session *s, struct error *err)
{
    int resume_request = -1;
    bool ok = endpoint_connect(&s->endpoint, &s->stream, err) &&
              ipc_start_tracing(s->stream, s->options.request, &s->id, err);
    s->start = clock_seconds();
    if (ok && s->options.command)
        ok =
            endpoint_connect(&s->endpoint, &resume_request, err) && ipc_resume(resume_request, err);
    close_if_open(resume_request);
    return ok || fail_in(err, name_of(s));
}

/* A program whose trace ended by itself is ending too, and may take its time. */
static void end_child(struct live_session *s, bool ok)
{
    while (ok && child_is_running(&s->child) && !is_time_up(s))
        is_readable(s, -1);
    bool was_stopped = s->is_stopping && !s->source->trace.blocks.is_cut_off;
    if (s->child.pid)
        child_end(&s->child, was_stopped || !ok ? s->endpoint.pid : 0);
    int status = s->child.status;
    if (WIFSIGNALED(status))
        warn(s, "%s was ended by signal %d", name_of(s), WTERMSIG(status));
    else if (status)
        warn(s, "%s exited with %d", name_of(s), WEXITSTATUS(status));
}

bool live_session_open(struct live_session *session, const struct live_options *options,
                       struct nettrace_source *source, struct error *err)
{
    *session = (struct live_session){*options, source, .start = clock_seconds(), .stream = -1,
                                     .stop_request = -1};
    source->ask_for_names = ask_for_names;
    source->context = session;
    bool is_connected = options->command ? launch(session, err) : attach(session, err);
    session->is_recording = is_connected && start_session(session, err);
    return session->is_recording;
}

struct byte_source live_session_stream(struct live_session *session)
{
    return (struct byte_source){read_stream, session};
}

void live_session_end_stream(struct live_session *session)
{
    close_if_open(session->stream);
    session->stream = -1;
    session->is_recording = false;
}

void live_session_close(struct live_session *session, bool was_read)
{
    live_session_end_stream(session);
    end_child(session, was_read);
    close_if_open(session->stop_request);
    endpoint_close(&session->endpoint);
}
