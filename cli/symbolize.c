#include "cli/symbolize.h"

#include <ctype.h>
#include <errno.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/shared_options.h"
#include "cli/symbolize_output.h"
#include "cli/terminal.h"

enum { CHUNK_SIZE = 1 << 16, LINE_LIMIT = 64 << 20, ADDRESS_TEXT_SIZE = 20 };

struct job {
    struct symbolizer symbolizer;
    uint64_t base;
    bool is_exact, is_json;
    bool has_text; /* the input is not just a list of addresses */
    struct log_scanner scanner;
    struct buffer output;
    size_t line_number, asked, found;
};

static bool parse_address(const char *text, uint64_t *out)
{
    const char *digits = strncasecmp(text, "0x", 2) == 0 ? text + 2 : text;
    size_t count = 0;
    for (*out = 0; isxdigit((unsigned char)digits[count]); count++)
        *out = *out << 4 | (uint64_t)((digits[count] & 0xf) + (digits[count] > '9' ? 9 : 0));
    return count && count <= 16 && !digits[count];
}

static void count_answer(struct job *job)
{
    job->asked++;
    job->found += job->symbolizer.places.count > 0;
}

/* `text` is the address as it was typed, which stands in the output already unless that is JSON. */
static void answer_address(struct job *job, const char *text)
{
    count_answer(job);
    if (job->is_json)
        symbolize_write_json(&job->symbolizer, text, job->line_number, &job->output);
    else
        symbolize_write_address(&job->symbolizer, &job->output);
}

static void pass_through(struct job *job, const void *text, size_t size)
{
    if (!job->is_json)
        buffer_add(&job->output, text, size);
}

/* Among other text, a number alone on its line counts only if it has "0x" and leads somewhere.
 * Returns how much of the line it passed through. */
static size_t answer_address_line(struct job *job, struct bytes line)
{
    bool has_mark =
        job->line_number == 1 && line.size >= 3 && memcmp(line.data, "\xef\xbb\xbf", 3) == 0;
    size_t start = has_mark ? 3 : 0, end = line.size;
    while (end > start && isspace(line.data[end - 1]))
        end--;
    while (start < end && isspace(line.data[start]))
        start++;

    char text[ADDRESS_TEXT_SIZE] = {0};
    uint64_t address;
    if (end - start >= sizeof text ||
        !parse_address(memcpy(text, line.data + start, end - start), &address)) {
        job->has_text |= start < end;
        return 0;
    }
    symbolizer_find_address(&job->symbolizer, address - job->base, job->is_exact);
    if (job->has_text && (tolower(text[1]) != 'x' || !job->symbolizer.places.count))
        return 0;
    pass_through(job, line.data, end);
    answer_address(job, text);
    return end;
}

static bool answer_line(struct job *job, struct bytes line, struct error *err)
{
    job->line_number++;
    size_t copied = answer_address_line(job, line);
    log_scan_line(&job->scanner, copied ? (struct bytes){0} : line);
    vec_each (frame, &job->scanner.frames) {
        if (!symbolizer_find_frame(&job->symbolizer, frame, err))
            return false;
        count_answer(job);
        if (job->is_json) {
            symbolize_write_json(&job->symbolizer, frame->text, job->line_number, &job->output);
        } else {
            pass_through(job, line.data + copied, frame->end - copied);
            symbolize_write_frame(&job->symbolizer, frame, &job->output);
            copied = frame->end;
        }
    }
    pass_through(job, line.data + copied, line.size - copied);
    return true;
}

static void flush(struct job *job)
{
    if (job->output.size)
        fwrite(job->output.data, 1, job->output.size, stdout);
    fflush(stdout);
    job->output.size = 0;
}

/* Answers the whole lines in `pending`, of which `searched` bytes hold no line end. */
static bool answer_lines(struct job *job, struct buffer *pending, size_t searched,
                         struct error *err)
{
    const uint8_t *start = pending->data, *end = start + pending->size;
    if (!job->line_number && pending->size >= 2 && start[0] + start[1] == 0xff + 0xfe)
        return fail(err, ERR_UNSUPPORTED,
                    "standard input: is UTF-16; pipe it through `iconv -f UTF-16 -t UTF-8`");
    for (const uint8_t *p = start + searched; (p = memchr(p, '\n', (size_t)(end - p))); start = p)
        if (!answer_line(job, (struct bytes){start, (size_t)(++p - start)}, err))
            return false;
    pending->size = (size_t)(end - start);
    if (start != pending->data)
        memmove(pending->data, start, pending->size);
    return pending->size <= LINE_LIMIT ||
           fail(err, ERR_UNSUPPORTED, "standard input: line %zu is longer than the limit of 64 MiB",
                job->line_number + 1);
}

/* Answers are written as soon as their input has come, so that this can follow a growing log. */
static bool answer_input(struct job *job, struct error *err)
{
    struct buffer pending = {0};
    bool ok = true;
    for (ssize_t count = 1; ok && count && !ferror(stdout); flush(job)) {
        size_t searched = pending.size;
        buffer_reserve(&pending, CHUNK_SIZE);
        count = read(STDIN_FILENO, pending.data + pending.size, CHUNK_SIZE);
        pending.size += count > 0 ? (size_t)count : 0;
        ok = count < 0 ? fail(err, ERR_IO, "standard input: %s", strerror(errno))
             : count   ? answer_lines(job, &pending, searched, err)
                       : !pending.size || answer_line(job, buffer_bytes(&pending), err);
    }
    buffer_deinit(&pending);
    return ok;
}

static int symbolize(struct job *job, const char *program, char **addresses)
{
    struct error err;
    bool ok =
        symbolizer_open(&job->symbolizer, program, &err) && (*addresses || answer_input(job, &err));
    for (uint64_t address; ok && *addresses && parse_address(*addresses, &address); addresses++) {
        symbolizer_find_address(&job->symbolizer, address - job->base, job->is_exact);
        pass_through(job, *addresses, strlen(*addresses));
        answer_address(job, *addresses);
        pass_through(job, "\n", 1);
    }
    flush(job);
    if (ok && !job->asked)
        terminal_line(stderr,
                      "aotsym: standard input holds no address, and no frame without a line");
    else if (ok && !job->found)
        terminal_line(stderr,
                      "aotsym: nothing was found in %s; is it the same build? An address from a "
                      "running process needs --base",
                      program);
    symbolizer_close(&job->symbolizer);
    log_scanner_deinit(&job->scanner);
    buffer_deinit(&job->output);
    return !ok ? command_fail(&err) : job->found ? EXIT_DONE : EXIT_FINDINGS;
}

static const struct option_spec base_option = {
    "base", "ADDRESS", "where the program was loaded; it is subtracted from each address"};
static const struct option_spec exact_option = {
    "exact", NULL, "never take an address after a call for that call's return address"};

static int run(const struct arguments *arguments)
{
    struct job job = {.is_exact = arguments_have(arguments, &exact_option),
                      .is_json = arguments_want_json(arguments)};
    const char *base = arguments_text(arguments, &base_option);
    if (base && !parse_address(base, &job.base))
        return command_misused(&symbolize_command, "--base needs a hexadecimal address, not \"%s\"",
                               base);
    uint64_t address;
    for (char **word = arguments->operands + 1; *word; word++)
        if (!parse_address(*word, &address))
            return command_misused(&symbolize_command,
                                   "%s is not a hexadecimal address; give a log on standard input",
                                   *word);
    return symbolize(&job, arguments->operands[0], arguments->operands + 1);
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
