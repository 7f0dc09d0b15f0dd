#include "cli/trace/output.h"

#include <unistd.h>

static bool drain(void *context, struct bytes bytes)
{
    struct output *output = context;
    return staged_write(&output->file, bytes, &output->error);
}

bool output_open(struct output *output, const struct trace_options *options, struct error *err)
{
    if (!options->output)
        return true;
    *output = (struct output){{.drain = drain, .context = output}};
    const char *input = options->command ? options->command[0] : options->input;
    if (!staged_open_output(&output->file, options->output, input, err))
        return false;
    output->name = output->file.name;
    return !options->format->is_binary || !isatty(output->file.fd) ||
           fail(err, ERR_IO, "%s is not for a terminal; give -o FILE", options->format->name);
}

bool output_check(const struct output *output, struct error *err)
{
    if (output->sink.failed && !output->error.kind)
        memory_exhausted();
    if (output->sink.failed)
        *err = output->error;
    return !output->sink.failed;
}

bool output_commit(struct output *output, struct error *err)
{
    sink_flush(&output->sink);
    return output_check(output, err) && staged_commit(&output->file, err);
}

void output_close(struct output *output)
{
    staged_close(&output->file);
    sink_deinit(&output->sink);
}
