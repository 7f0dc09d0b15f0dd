#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/trace/job.h"
#include "cli/trace/verbs.h"

static ssize_t read_descriptor(void *fd, void *out, size_t size)
{
    return TEMP_FAILURE_RETRY(read(*(int *)fd, out, size));
}

/* Two formats are written while the trace is read, and a stock runtime gives its names last. A pipe
 * cannot be read twice, and must do without. */
static bool read_names_first(struct nettrace_source *source, int fd, struct error *err)
{
    off_t start = lseek(fd, 0, SEEK_CUR);
    if (start < 0 || !nettrace_source_needs_names_first(source))
        return true;
    if (!trace_names_read(&source->names, (struct byte_source){read_descriptor, &fd}, err))
        return fail_in(err, source->pipeline->options.source_name);
    lseek(fd, start, SEEK_SET);
    return nettrace_source_find_symbols(source, err);
}

int trace_read_file(struct trace_options *options)
{
    struct trace_job job = {0};
    struct error err;
    bool is_stdin = text_equal(options->input, "-");
    const char *name = options->pipeline.source_name;
    int fd = is_stdin ? STDIN_FILENO : open(name, O_RDONLY | O_CLOEXEC);
    bool ok = (fd >= 0 || fail(&err, ERR_IO, "%s: %s", name, strerror(errno))) &&
              trace_job_open(&job, options, &err) && read_names_first(&job.source, fd, &err) &&
              trace_job_read(&job, (struct byte_source){read_descriptor, &fd}, &err);
    int code = ok ? trace_job_finish(&job) : command_fail(&err);
    trace_job_close(&job);
    if (fd >= 0 && !is_stdin)
        close(fd);
    return code;
}
