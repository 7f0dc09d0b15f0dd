#include "cli/trace/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

static bool drain(void *context, struct bytes bytes)
{
    struct output *output = context;
    if (output->file.path)
        return staged_write(&output->file, bytes, &output->error);
    for (size_t done = 0; done < bytes.size;) {
        ssize_t written = write(output->stream, bytes.data + done, bytes.size - done);
        if (written < 0 && errno != EINTR)
            return fail(&output->error, ERR_IO, "%s: %s", output->name, strerror(errno));
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

bool output_open(struct output *output, const struct trace_options *options, struct error *err)
{
    const char *path = options->output;
    if (!path)
        return true;
    *output = (struct output){{.drain = drain, .context = output}, path};
    if (text_equal(path, "-")) {
        output->name = "standard output";
        output->stream = STDOUT_FILENO;
        return !options->format->is_binary || !isatty(STDOUT_FILENO) ||
               fail(err, ERR_IO, "%s is not for a terminal; give -o FILE", options->format->name);
    }
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        output->stream = open(path, O_WRONLY | O_CLOEXEC);
        return output->stream >= 0 ||
               fail(err, ERR_IO, "%s: cannot be written: %s", path, strerror(errno));
    }
    if (options->input && options->format->id != FORMAT_NETTRACE &&
        file_is_same(path, options->input))
        return fail(err, ERR_IO, "%s: is the input; give another output", path);
    mode_t mask = umask(0);
    umask(mask);
    return staged_open(&output->file, path, 0666 & ~mask, err);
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
    return output_check(output, err) && (!output->file.path || staged_commit(&output->file, err));
}

void output_close(struct output *output)
{
    if (output->stream > STDERR_FILENO)
        close(output->stream);
    staged_close(&output->file);
    sink_deinit(&output->sink);
}
