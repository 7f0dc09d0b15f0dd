#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/symbolize_output.h"
#include "cli/terminal.h"

enum { CHUNK_SIZE = 1 << 16, LINE_LIMIT = 64 << 20, ADDRESS_TEXT_SIZE = 20 };

extern const struct command symbolize_command;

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

static int run(int argc, char **argv)
{
    enum { BASE = 256, EXACT, FORMAT };
    static const struct option options[] = {
        {"base", required_argument, NULL, BASE},
        {"exact", no_argument, NULL, EXACT},
        {"format", required_argument, NULL, FORMAT},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    const struct command *self = &symbolize_command;
    struct job job = {0};
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (option == 'h')
            return command_help(self);
        if (option < BASE)
            return command_bad_option(self, option, argv);
        if (option == BASE && !parse_address(optarg, &job.base))
            return command_misused(self, "%s is not a hexadecimal address", optarg);
        if (option == FORMAT && !(job.is_json = text_equal(optarg, "json")) &&
            !text_equal(optarg, "text"))
            return command_misused(self, "the format is text or json, not %s", optarg);
        job.is_exact |= option == EXACT;
    }
    if (optind == argc)
        return command_misused(self, "give a program");
    uint64_t address;
    for (int i = optind + 1; i < argc; i++)
        if (!parse_address(argv[i], &address))
            return command_misused(
                self, "%s is not a hexadecimal address; give a log on standard input", argv[i]);
    return symbolize(&job, argv[optind], argv + optind + 1);
}

const struct command symbolize_command = {
    "symbolize",
    "add files and lines to addresses, or to the stack traces in a log",
    "usage: aotsym symbolize PROGRAM [ADDRESS...] [--base ADDRESS] [--exact] [--format text|json]\n"
    "\n"
    "Names the method, file and line of each address. Without addresses it reads them, or a log,\n"
    "from standard input: the log's frames gain their lines, and all else passes unchanged.\n"
    "PROGRAM is the binary or its repaired .dbg.\n"
    "\n"
    "  --base ADDRESS    where the program was loaded; it is subtracted from each address\n"
    "  --exact           never take an address after a call for that call's return address\n"
    "  --format FORMAT   text, or json with one object for each address or frame\n"
    "\n"
    "examples:\n"
    "  kubectl logs shop | aotsym symbolize out/shop\n"
    "  aotsym symbolize out/shop.dbg --base 0x55d0c0a00000 0x55d0c0aba333\n",
    run,
};
