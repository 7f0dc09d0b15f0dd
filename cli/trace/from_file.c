#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/trace/reading.h"
#include "cli/trace/verbs.h"

static ssize_t read_descriptor(void *fd, void *out, size_t size)
{
    return TEMP_FAILURE_RETRY(read(*(int *)fd, out, size));
}

/* Two formats are written while the trace is read, and a stock runtime gives its names last. A pipe
 * cannot be read twice, and must do without. */
static bool read_names_first(struct reading *reading, int fd, struct error *err)
{
    off_t start = lseek(fd, 0, SEEK_CUR);
    enum format_id format = reading->options->format->id;
    if (start < 0 || (format != FORMAT_NETTRACE && format != FORMAT_SENTRY))
        return true;
    if (!trace_names_read(&reading->names, (struct byte_source){read_descriptor, &fd}, err))
        return fail_in(err, reading->name);
    lseek(fd, start, SEEK_SET);
    return reading_find_symbols(reading, err);
}

int trace_read_file(struct trace_options *options)
{
    struct reading reading = {0};
    struct error err;
    bool is_stdin = text_equal(options->input, "-");
    const char *name = is_stdin ? "standard input" : options->input;
    int fd = is_stdin ? STDIN_FILENO : open(name, O_RDONLY | O_CLOEXEC);
    bool ok = (fd >= 0 || fail(&err, ERR_IO, "%s: %s", name, strerror(errno))) &&
              reading_open(&reading, options, name, &err) && read_names_first(&reading, fd, &err) &&
              reading_run(&reading, (struct byte_source){read_descriptor, &fd}, &err);
    int code = ok ? reading_finish(&reading) : command_fail(&err);
    reading_close(&reading);
    if (fd >= 0 && !is_stdin)
        close(fd);
    return code;
}
