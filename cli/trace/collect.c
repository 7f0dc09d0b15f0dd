/* `trace collect`: the signals and the line of progress around a live session. */
#include <inttypes.h>

#include "base/clock.h"
#include "cli/progress.h"
#include "cli/trace/job.h"
#include "cli/trace/verbs.h"
#include "eventpipe/live_session.h"
#include "eventpipe/providers.h"

static volatile sig_atomic_t interruptions;

struct collector {
    struct trace_job job;
    struct live_session session;
    struct progress progress;
};

static void note_interruption(int signal_number)
{
    (void)signal_number;
    interruptions++;
}

static void catch_signals(void)
{
    struct sigaction action = {.sa_handler = note_interruption};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    signal(SIGPIPE, SIG_IGN); /* so that we live to end a program that we started */
}

static void show_news(void *context)
{
    struct collector *c = context;
    if (c->job.pipeline.warnings.count) {
        progress_erase(&c->progress);
        trace_job_show_warnings(&c->job);
    }
    if (!c->session.is_recording)
        return;
    uint64_t samples = 0;
    for (enum sample_kind kind = 0; kind < KIND_COUNT; kind++)
        samples += c->job.pipeline.profile.kinds_seen[kind];
    progress_draw(&c->progress, "%.0f s, %.1f MB, %" PRIu64 " samples; %s",
                  clock_seconds() - c->session.start, (double)c->session.bytes / 1e6, samples,
                  c->session.is_stopping ? "finishing" : "Ctrl-C stops");
}

/* Returns the exit code. */
static int record(struct collector *c, const struct trace_options *options)
{
    struct live_options live = {
        .pid = options->pid,
        .command = options->command,
        .keeps_off_stdout = options->output && staged_is_standard_output(options->output),
        .seconds = options->seconds,
        .request = &options->session,
        .interruptions = &interruptions,
        .notify = show_news,
        .context = c,
    };
    struct error err;
    bool ok = live_session_open(&c->session, &live, &c->job.source, &err) &&
              trace_job_read(&c->job, live_session_stream(&c->session), &err);
    progress_erase(&c->progress);
    live_session_end_stream(&c->session);
    if (ok)
        providers_warn_of_silence(&options->session, &c->job.source);
    int code = ok ? trace_job_finish(&c->job) : command_fail(&err);
    live_session_close(&c->session, ok);
    return code;
}

int trace_collect(struct trace_options *options)
{
    providers_choose(&options->session, &options->pipeline, options->rate, &options->arena);
    if (options->pipeline.sentry.transaction &&
        !(options->seconds && options->seconds < SENTRY_TRANSACTION_SECONDS))
        options->seconds = SENTRY_TRANSACTION_SECONDS;
    struct collector c = {.progress = progress_start()};
    struct error err;
    catch_signals();
    int code = trace_job_open(&c.job, options, &err) ? record(&c, options) : command_fail(&err);
    trace_job_close(&c.job);
    return code;
}
