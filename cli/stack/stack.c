/* stack.c: `aotsym stack`. */
#include "base/text.h"
#include "cli/stack/json.h"
#include "cli/stack/target_arguments.h"
#include "cli/terminal.h"
#include "inspect/text.h"

extern const struct command stack_command;

static bool has_frames(const struct threads *threads)
{
    vec_each (thread, threads)
        if (thread->stack.count)
            return true;
    return false;
}

/* Nothing is printed while a process is paused: a full pipe would keep it so. */
static int report(struct target *target, bool is_json, bool plumbing)
{
    struct arena arena = {0};
    struct error err;
    if (target->kind == TARGET_PROCESS)
        threads_prepare(target);
    if (!target_pause(target, &err))
        return command_fail(&err);
    struct threads threads = threads_read(target, &arena);
    struct death death = death_read(target, &threads, &arena);
    target_resume(target);

    if (is_json) {
        stack_print_json(target, &death, &threads);
    } else {
        struct buffer text = {0};
        text_report(&text, &death, &threads, plumbing);
        fputs(buffer_cstring(&text), stdout);
        buffer_deinit(&text);
    }
    fflush(stdout);
    target_print_warnings(target);
    bool is_usable = death.cause || has_frames(&threads);
    if (!is_usable)
        terminal_line(stderr, "aotsym: no thread's stack can be read");
    arena_deinit(&arena);
    return is_usable ? EXIT_DONE : EXIT_FINDINGS;
}

static int run(int argc, char **argv)
{
    enum { FORMAT = 256, PLUMBING };
    static const struct option options[] = {
        TARGET_OPTIONS,
        {"format", required_argument, NULL, FORMAT},
        {"plumbing", no_argument, NULL, PLUMBING},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct target_arguments arguments = {0};
    const char *format = "text";
    bool plumbing = false;
    for (int option;
         (option = getopt_long(argc, argv, ":h" TARGET_SHORT_OPTIONS, options, NULL)) != -1;) {
        if (option == FORMAT)
            format = optarg;
        else if (option == PLUMBING)
            plumbing = true;
        else if (option == 'h')
            return command_help(&stack_command);
        else if (!target_arguments_take(&arguments, option))
            return command_bad_option(&stack_command, option, argv);
    }
    if (!text_equal(format, "text") && !text_equal(format, "json"))
        return command_misused(&stack_command, "the format must be text or json, not \"%s\"",
                               format);

    struct target target;
    int code = target_arguments_open(&arguments, &stack_command, argc, argv, &target);
    if (code == EXIT_DONE)
        code = report(&target, text_equal(format, "json"), plumbing);
    target_close(&target);
    return code;
}

const struct command stack_command = {
    "stack",
    "show the C# stacks of a core file or a running process",
    "usage: aotsym stack (-p PID [PROGRAM] | PROGRAM CORE) [--sysroot DIR] [--plumbing]\n"
    "                    [--format text|json]\n"
    "\n"
    "Shows why a process died, its deadlocks, and each thread's C# stack with lines. Equal\n"
    "stacks are shown once. PROGRAM is the binary or its repaired .dbg. A running process is\n"
    "paused for a moment, and then runs on.\n"
    "\n" TARGET_HELP
    "  --plumbing        also show exception dispatch, stubs and the native runtime\n"
    "  --format FORMAT   text, or json with every frame\n"
    "\n"
    "examples:\n"
    "  aotsym stack -p 4711\n"
    "  aotsym stack out/app core --sysroot image/\n",
    run,
};
