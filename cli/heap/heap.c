#include <poll.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "cli/stack/target_arguments.h"
#include "inspect/heap/report.h"

extern const struct command heap_command;

enum { QUIET_MILLISECONDS = 300, REDRAW_MILLISECONDS = 100 };

struct meter {
    uint64_t next_draw;
    bool is_drawn;
};

static uint64_t milliseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

/* A terminal that was stopped with Ctrl-S must not keep the process paused. */
static bool can_write(void)
{
    return poll(&(struct pollfd){STDERR_FILENO, POLLOUT}, 1, 0) == 1;
}

static void show_progress(void *context, const char *stage, uint64_t done, uint64_t total)
{
    struct meter *meter = context;
    uint64_t now = milliseconds_now();
    if (!stage && meter->is_drawn)
        fputs("\r\033[K", stderr);
    if (!stage || now < meter->next_draw || !can_write())
        return;
    fprintf(stderr, "\raotsym: %s, %d%%\033[K", stage, total ? (int)(100 * done / total) : 0);
    *meter = (struct meter){now + REDRAW_MILLISECONDS, true};
}

static int report(struct target *target, const struct heap_request *request)
{
    struct meter meter = {milliseconds_now() + QUIET_MILLISECONDS};
    struct heap_progress progress = {show_progress, &meter};
    struct buffer text = {0};
    struct error err;
    enum heap_outcome outcome =
        heap_report(target, request, isatty(STDERR_FILENO) ? &progress : NULL, &text, &err);
    target_print_warnings(target);
    fputs(buffer_cstring(&text), stdout);
    buffer_deinit(&text);
    if (outcome == HEAP_FAILED)
        return command_fail(&err);
    return outcome == HEAP_ANSWERED ? EXIT_DONE : EXIT_FINDINGS;
}

/* `argv` holds the words that are no part of the request. */
static int open_and_report(int argc, char **argv, const struct heap_request *request)
{
    static const struct option options[] = {TARGET_OPTIONS, {"help", no_argument, NULL, 'h'}, {0}};
    struct target_arguments arguments = {0};
    for (int option;
         (option = getopt_long(argc, argv, ":h" TARGET_SHORT_OPTIONS, options, NULL)) != -1;) {
        if (option == 'h')
            return command_help(&heap_command);
        if (!target_arguments_take(&arguments, option))
            return command_bad_option(&heap_command, option, argv);
    }
    struct target target = {0};
    int code = target_arguments_open(&arguments, &heap_command, argc, argv, &target);
    if (code == EXIT_DONE)
        code = report(&target, request);
    target_close(&target);
    return code;
}

static int run(int argc, char **argv)
{
    const char **others = memory_zeroed((size_t)argc + 1, sizeof *others);
    size_t count = 0;
    struct heap_request request;
    struct error err;
    int code =
        heap_request_parse((const char *const *)argv, (size_t)argc, others, &count, &request, &err)
            ? open_and_report((int)count, (char **)others, &request)
            : command_misused(&heap_command, "%s", err.text);
    free(others);
    return code;
}

const struct command heap_command = {
    "heap",
    "show what fills the heap of a process or core file, and why",
    "usage: aotsym heap (-p PID [PROGRAM] | PROGRAM CORE) [options]\n"
    "\n"
    "Lists the count, size and retained size of each type in the managed heap. A process is\n"
    "paused only while its heap is read. Stack roots are found conservatively, and are marked.\n"
    "The exit code is 1 if part of the heap cannot be read, or what was asked for is not there.\n"
    "\n" TARGET_HELP "\n" HEAP_OPTIONS_HELP "\n"
    "examples:\n"
    "  aotsym heap -p 1234 --save before.json\n"
    "  aotsym heap -p 1234 --diff before.json\n"
    "  aotsym heap ./app core --why Shop.Order\n"
    "  aotsym heap ./app core --async\n",
    run,
};
