#include "cli/trace/job.h"

#include "cli/terminal.h"
#include "profile/report.h"

/* This many are enough to tell what kind of trace it is. */
enum { LISTED_EVENT_LIMIT = 20 };

bool trace_job_open(struct trace_job *job, const struct trace_options *options, struct error *err)
{
    *job = (struct trace_job){options};
    struct profile_source source =
        nettrace_source_init(&job->source, &job->pipeline, options->program);
    struct sink *out = options->output ? &job->output.sink : NULL;
    return output_open(&job->output, options, err) &&
           pipeline_open(&job->pipeline, &options->pipeline, source, out, err);
}

void trace_job_show_warnings(struct trace_job *job)
{
    vec_each (warning, &job->pipeline.warnings)
        terminal_line(stderr, "aotsym: %s", *warning);
    warnings_clear(&job->pipeline.warnings);
}

bool trace_job_read(struct trace_job *job, struct byte_source stream, struct error *err)
{
    bool ok = true;
    while (ok && !job->source.has_ended) {
        ok = output_check(&job->output, err) && nettrace_source_read(&job->source, stream, err);
        trace_job_show_warnings(job);
    }
    return ok;
}

/* Says why there is nothing to show, and what the trace has instead. */
static void explain_emptiness(const struct trace_job *job)
{
    const struct pipeline *pipeline = &job->pipeline;
    unsigned asked = pipeline->options.views, held = profile_views(&pipeline->profile);
    char views[VIEW_LIST_SIZE];
    terminal_line(stderr, "aotsym: %s: the trace has no %s%ssamples", pipeline->options.source_name,
                  view_list(asked, views), asked ? " " : "");
    if (held && !pipeline->options.is_live)
        terminal_line(stderr, "It can give --profile %s.", view_list(held, views));
    bool lacks_time = (!asked || asked & TIME_VIEWS) && !(held & TIME_VIEWS);
    if (lacks_time && nettrace_source_may_lack_sampler(&job->source))
        terminal_line(stderr, "NativeAOT 8 and 9 cannot be sampled unless they are published with "
                              "AotSymTracing=true.");
    struct sink events = {0};
    report_write_events(&pipeline->summary, LISTED_EVENT_LIMIT, &events);
    if (events.size)
        fwrite(events.data, 1, events.size, stderr);
    sink_deinit(&events);
}

/* Waits for the last chunks to be sent, and returns the exit code. */
static int finish_sentry(struct trace_job *job)
{
    struct pipeline *pipeline = &job->pipeline;
    struct sentry_tally tally = sentry_chunks_finish(&pipeline->chunks, &pipeline->profile);
    trace_job_show_warnings(job);
    if (!pipeline->chunks.count)
        return EXIT_FINDINGS;
    if (!pipeline->options.dsn)
        return EXIT_DONE;
    terminal_line(stderr,
                  "aotsym: sent %zu of %zu envelopes to Sentry (%zu rate-limited, %zu dropped from "
                  "a full queue, %zu failed)",
                  tally.sent, pipeline->chunks.count, tally.rate_limited, tally.overflowed,
                  tally.failed);
    return tally.sent ? EXIT_DONE : EXIT_UNUSABLE;
}

int trace_job_finish(struct trace_job *job)
{
    struct error err;
    struct pipeline_result result = pipeline_finish(&job->pipeline);
    trace_job_show_warnings(job);
    if (result.has_output && !output_commit(&job->output, &err))
        return command_fail(&err);
    if (result.has_output && job->options->verb == VERB_COLLECT && job->output.file.path)
        terminal_line(stderr, "aotsym: wrote %s", job->output.name);
    if (!result.views) {
        explain_emptiness(job);
        return EXIT_FINDINGS;
    }
    return job->pipeline.options.format == FORMAT_SENTRY ? finish_sentry(job) : EXIT_DONE;
}

void trace_job_close(struct trace_job *job)
{
    pipeline_close(&job->pipeline);
    output_close(&job->output);
    nettrace_source_close(&job->source);
}
