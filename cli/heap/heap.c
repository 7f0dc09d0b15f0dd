#include "cli/heap/heap.h"

#include <stdio.h>

#include "cli/progress.h"
#include "cli/stack/target_arguments.h"
#include "inspect/heap/report.h"

static void show_progress(void *line, const char *stage, uint64_t done, uint64_t total)
{
    if (stage)
        progress_draw(line, "%s, %d%%", stage, total ? (int)(100 * done / total) : 0);
    else
        progress_erase(line);
}

static int report(struct target *target, const struct heap_request *request)
{
    struct progress line = progress_start();
    struct heap_progress progress = {show_progress, &line};
    struct buffer text = {0};
    struct error err;
    enum heap_outcome outcome = heap_report(target, request, &progress, &text, &err);
    target_print_warnings(target);
    fputs(buffer_cstring(&text), heap_request_uses_standard_output(request) ? stderr : stdout);
    buffer_deinit(&text);
    if (outcome == HEAP_FAILED)
        return command_fail(&err);
    return outcome == HEAP_ANSWERED ? EXIT_DONE : EXIT_FINDINGS;
}

static int run(const struct arguments *arguments)
{
    struct heap_request request;
    struct error err;
    if (!heap_request_read(arguments, &request, &err))
        return command_misused(&heap_command, "%s", err.text);
    struct target target;
    int code = target_arguments_open(arguments, &heap_command, &target);
    if (code == EXIT_DONE)
        code = report(&target, &request);
    target_close(&target);
    return code;
}

const struct command heap_command = {
    .name = "aotsym heap",
    .summary = "show what fills the heap of a process or core file, and why",
    .usages = TARGET_USAGES,
    .description = "Lists the count, size and retained size of each type in the managed heap. A "
                   "process is paused only while its heap is read. The exit code is 1 if part of "
                   "the heap cannot be read, or what was asked for is not there.",
    .examples =
        EXAMPLES({"List the types that retain most, and keep the figures",
                  "aotsym heap -p 4711 --save before.json"},
                 {"Later, see what grew", "aotsym heap -p 4711 --diff before.json"},
                 {"See what holds the objects of a type", "aotsym heap out/app core --why Order"},
                 {"See where async methods wait", "aotsym heap out/app core --async"}),
    .page = "leaks.md",
    .options = OPTIONS(TARGET_OPTIONS, HEAP_OPTIONS),
    .run = run,
};
