/* output.h: a sink that leads to standard output, a pipe or device, or a file that appears whole.
 *
 * An output must not be moved, and is safe to close while zeroed. */
#pragma once

#include "base/staged.h"
#include "cli/trace/options.h"

struct output {
    struct sink sink;
    const char *name;
    struct staged_file file;
    struct error error;
};

/* Does nothing if the options name no output. */
bool output_open(struct output *output, const struct trace_options *options, struct error *err);
/* Fails if a write to the sink has failed. */
bool output_check(const struct output *output, struct error *err);
bool output_commit(struct output *output, struct error *err);
void output_close(struct output *output);
