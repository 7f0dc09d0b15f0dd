/* job.h: what the verbs of `aotsym trace` share: the output file, the messages and the exit code.
 *
 * A job must not be moved once open, and is safe to close while zeroed. */
#pragma once

#include "cli/trace/output.h"
#include "eventpipe/nettrace_source.h"

struct trace_job {
    const struct trace_options *options;
    struct output output;
    struct pipeline pipeline;
    struct nettrace_source source;
};

/* Opens the output first, so that a mistake there shows before anything is recorded. */
bool trace_job_open(struct trace_job *job, const struct trace_options *options, struct error *err);
/* Reads the stream to its end. */
bool trace_job_read(struct trace_job *job, struct byte_source stream, struct error *err);
/* Prints the warnings that have gathered since the last call. */
void trace_job_show_warnings(struct trace_job *job);
/* Writes the output, prints what there is to say, and returns the exit code. */
int trace_job_finish(struct trace_job *job);
void trace_job_close(struct trace_job *job);
