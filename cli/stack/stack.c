#include "cli/stack/stack.h"

#include "cli/stack/json.h"
#include "cli/stack/target_arguments.h"
#include "cli/terminal.h"
#include "inspect/text.h"

static bool has_frames(const struct inspect_threads *threads)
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
    struct inspect_threads threads = threads_read(target, &arena);
    struct death death = death_read(target, &threads, &arena);
    target_resume(target);
    threads_add_native_source(target, &threads);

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

static int run(const struct arguments *arguments)
{
    struct target target;
    int code = target_arguments_open(arguments, &stack_command, &target);
    if (code == EXIT_DONE)
        code = report(&target, arguments_want_json(arguments),
                      arguments_have(arguments, &plumbing_option));
    target_close(&target);
    return code;
}

const struct command stack_command = {
    .name = "aotsym stack",
    .summary = "show the C# stacks of a core file or a running process",
    .usages = TARGET_USAGES,
    .description = "Shows why a process died, its deadlocks, and each thread's stack with lines. "
                   "A running process is paused for a moment, and then runs on; PROGRAM may name "
                   "its symbols, or a NativeAOT library in it. The exit code is 1 if no stack can "
                   "be read.",
    .examples =
        EXAMPLES({"See why a process hangs", "aotsym stack -p 4711"},
                 {"See why one died", "aotsym stack out/app core"},
                 {"List every frame for a script", "aotsym stack out/app core --format json"}),
    .page = "crashes.md",
    .options = OPTIONS(TARGET_OPTIONS, &plumbing_option, &text_or_json_option),
    .run = run,
};
