#include "cli/symbolize.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "cli/shared_options.h"
#include "cli/symbolize_log.h"
#include "cli/terminal.h"

enum { CHUNK_SIZE = 1 << 16, LINE_LIMIT = 64 << 20 };
/* How long the rest of a trace is waited for. */
enum { PATIENCE_MILLISECONDS = 200 };

struct job {
    struct symbolize_log log;
    const char *program;
    bool has_warned_of_build, has_warned_of_offsets;
};

/* At once, since a log that is followed has no end. One that has lines needs no advice. */
static void warn_of_missing_offsets(struct job *job)
{
    if (!job->log.trace.frames_without_offset || job->log.scanner.has_met_line ||
        job->has_warned_of_offsets)
        return;
    job->has_warned_of_offsets = true;
    terminal_line(
        stderr,
        "aotsym: since .NET 11 a log's frames have no offsets, so a line is given only where this "
        "build's calls tell it, and the log cannot be checked against the build. Publish with "
        "StackTraceLineNumberSupport=true, and the program logs lines itself; or with "
        "StackTraceSupport=false, and it logs addresses that this command can read");
}

static void flush(struct job *job)
{
    struct symbolize_log *log = &job->log;
    if (log->output.size)
        fwrite(log->output.data, 1, log->output.size, stdout);
    fflush(stdout);
    log->output.size = 0;
    if (log->trace.other_build_count && !job->has_warned_of_build)
        terminal_line(stderr,
                      "aotsym: the frame on line %zu cannot come from this build of %s: no call "
                      "returns to its address. Traces of another build get no lines; give the "
                      "build that wrote the log",
                      log->trace.first_other_build_line, job->program);
    job->has_warned_of_build = log->trace.other_build_count;
    warn_of_missing_offsets(job);
}

static bool has_utf16_byte_order_mark(const struct buffer *text)
{
    return text->size >= 2 &&
           (memcmp(text->data, "\xff\xfe", 2) == 0 || memcmp(text->data, "\xfe\xff", 2) == 0);
}

/* Answers the whole lines in `pending`, of which `searched` bytes hold no line end. */
static bool answer_lines(struct symbolize_log *log, struct buffer *pending, size_t searched,
                         struct error *err)
{
    const uint8_t *start = pending->data, *end = start + pending->size;
    if (!log->line_number && has_utf16_byte_order_mark(pending))
        return fail(err, ERR_UNSUPPORTED,
                    "standard input: is UTF-16; pipe it through `iconv -f UTF-16 -t UTF-8`");
    for (const uint8_t *p = start + searched; (p = memchr(p, '\n', (size_t)(end - p))); start = p)
        if (!symbolize_log_line(log, (struct bytes){start, (size_t)(++p - start)}, err))
            return false;
    pending->size = (size_t)(end - start);
    if (start != pending->data)
        memmove(pending->data, start, pending->size);
    return pending->size <= LINE_LIMIT ||
           fail(err, ERR_UNSUPPORTED, "standard input: line %zu is longer than the limit of 64 MiB",
                log->line_number + 1);
}

/* Whoever types a number means an address. */
static void release_if_input_pauses(struct job *job)
{
    if (poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, PATIENCE_MILLISECONDS) != 0)
        return;
    symbolize_log_release(&job->log, isatty(STDIN_FILENO));
    flush(job);
}

/* Answers are written as their input comes, so that this can follow a growing log. */
static bool answer_input(struct job *job, struct error *err)
{
    struct symbolize_log *log = &job->log;
    struct buffer pending = {0};
    bool ok = true;
    for (ssize_t count = 1; ok && count && !ferror(stdout); flush(job)) {
        size_t searched = pending.size;
        release_if_input_pauses(job);
        buffer_reserve(&pending, CHUNK_SIZE);
        count = read(STDIN_FILENO, pending.data + pending.size, CHUNK_SIZE);
        pending.size += count > 0 ? (size_t)count : 0;
        ok = (count >= 0 || fail(err, ERR_IO, "standard input: %s", strerror(errno))) &&
             logged_program_check(&log->symbolizer.program, err) &&
             (count ? answer_lines(log, &pending, searched, err)
                    : !pending.size || symbolize_log_line(log, buffer_bytes(&pending), err));
    }
    struct error ignored;
    if (logged_program_check(&log->symbolizer.program, &ignored))
        symbolize_log_release(log, true);
    buffer_deinit(&pending);
    return ok;
}

/* Says why answers are missing, or were not checked. */
static void explain(const struct job *job)
{
    const struct symbolize_log *log = &job->log;
    const struct logged_program *program = &log->symbolizer.program;
    if (program->symbols.problem)
        terminal_line(stderr, "aotsym: %s; there are no lines without it",
                      program->symbols.problem);
    if (log->trace.strange_module)
        terminal_line(stderr,
                      "aotsym: the frames of %s were left as they are, because that is not the "
                      "name of %s; if it is the same program, give it under that name",
                      log->trace.strange_module, job->program);
    if (log->frames_found && !program->binary.path)
        terminal_line(stderr,
                      "aotsym: %s: its binary is not beside it, so the log could not be checked "
                      "against it; if another build wrote the log, the lines are wrong",
                      job->program);
    if (!log->asked)
        terminal_line(stderr,
                      "aotsym: standard input holds no address, and no frame without a line");
    else if (!log->found && log->trace.frames_without_offset && !job->has_warned_of_offsets)
        terminal_line(stderr, "aotsym: the log has its lines already, and no more can be added");
    else if (!log->found && !program->symbols.problem && !log->trace.strange_module &&
             !log->trace.other_build_count && !log->trace.frames_without_offset)
        terminal_line(stderr,
                      "aotsym: nothing was found in %s; is it the same build? An address from a "
                      "running process needs --base",
                      job->program);
}

static int symbolize(struct job *job, char **addresses)
{
    struct symbolize_log *log = &job->log;
    struct error err;
    bool ok = symbolizer_open(&log->symbolizer, job->program, &err) &&
              (*addresses || answer_input(job, &err));
    for (; ok && *addresses; addresses++)
        symbolize_log_argument(log, *addresses);
    flush(job);
    if (ok)
        explain(job);
    int code = !ok ? command_fail(&err) : log->found ? EXIT_DONE : EXIT_FINDINGS;
    symbolize_log_deinit(log);
    return code;
}

static const struct option_spec base_option = {
    "base", "ADDRESS", "where the program was loaded; it is subtracted from each address"};
static const struct option_spec exact_option = {
    "exact", NULL, "never take an address after a call for that call's return address"};

static int run(const struct arguments *arguments)
{
    struct job job = {{.is_exact = arguments_have(arguments, &exact_option),
                       .is_json = arguments_want_json(arguments)},
                      arguments->operands[0]};
    const char *base = arguments_text(arguments, &base_option);
    if (base && !symbolize_parse_address(base, &job.log.base))
        return command_misused(&symbolize_command, "--base needs a hexadecimal address, not \"%s\"",
                               base);
    uint64_t address;
    for (char **word = arguments->operands + 1; *word; word++)
        if (!symbolize_parse_address(*word, &address))
            return command_misused(&symbolize_command,
                                   "%s is not a hexadecimal address; give a log on standard input",
                                   *word);
    return symbolize(&job, arguments->operands + 1);
}

const struct command symbolize_command = {
    .name = "aotsym symbolize",
    .summary = "add files and lines to addresses, or to the traces in a log",
    .usages = USAGES("PROGRAM [ADDRESS...] [OPTIONS]"),
    .description = "Names the method, file and line of each hexadecimal address. Without addresses "
                   "it reads them, or a log, from standard input: the log's frames gain their "
                   "lines, and all else passes unchanged. The exit code is 1 if nothing was found.",
    .examples = EXAMPLES({"Add lines to a log", "aotsym symbolize out/app < app.log"},
                         {"Name an address of a running process",
                          "aotsym symbolize out/app --base 0x55d0c0a00000 0x55d0c0aba373"}),
    .page = "logs.md",
    .options = OPTIONS(&base_option, &exact_option, &text_or_json_option),
    .operands = {1, SIZE_MAX, "a program"},
    .run = run,
};
