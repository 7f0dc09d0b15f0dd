#include "cli/trace/trace.h"

#include "cli/trace/verbs.h"

static const struct command collect_command, convert_command, report_command;

static int run(const struct command *command, enum verb verb, const struct arguments *arguments)
{
    struct trace_options options;
    const char *mistake = trace_options_read(&options, verb, arguments);
    int code = mistake                ? command_misused(command, "%s", mistake)
               : verb == VERB_COLLECT ? trace_collect(&options)
                                      : trace_read_file(&options);
    trace_options_deinit(&options);
    return code;
}

static int run_collect(const struct arguments *arguments)
{
    return run(&collect_command, VERB_COLLECT, arguments);
}

static int run_convert(const struct arguments *arguments)
{
    return run(&convert_command, VERB_CONVERT, arguments);
}

static int run_report(const struct arguments *arguments)
{
    return run(&report_command, VERB_REPORT, arguments);
}

static const struct command collect_command = {
    .name = "aotsym trace collect",
    .summary = "record a process",
    .usages = USAGES("[OPTIONS] -p PID", "[OPTIONS] -- COMMAND..."),
    .description = "Records until the duration is over, Ctrl-C is pressed or the process ends. A "
                   "command that was started here is ended with the trace. By default it records "
                   "the profile `cpu`, or for Sentry `wall`, into `trace.nettrace`.",
    .examples = EXAMPLES({"Make a flame graph of a running process",
                          "aotsym trace collect -p 4711 --duration 10 -o flame.html"},
                         {"Record a program's time and allocations from its start",
                          "aotsym trace collect --profile cpu,alloc --duration 10 -- out/app"}),
    .options = trace_collect_options,
    .order = OPTIONS_FIRST,
    .run = run_collect,
};

static const struct command convert_command = {
    .name = "aotsym trace convert",
    .summary = "write a trace in another format",
    .usages = USAGES("TRACE [OPTIONS]"),
    .description = "TRACE is a nettrace file, or `-` for standard input. By default all profiles "
                   "that it has and the format can hold go to standard output. The format "
                   "`nettrace` adds the names that a stock NativeAOT runtime leaves out.",
    .examples = EXAMPLES(
        {"Convert for speedscope", "aotsym trace convert trace.nettrace -o app.speedscope.json"},
        {"Print folded stacks, with the symbols given",
         "aotsym trace convert trace.nettrace --format folded --program out/app"}),
    .options = trace_convert_options,
    .operands = {1, 1, "one trace"},
    .run = run_convert,
};

static const struct command report_command = {
    .name = "aotsym trace report",
    .summary = "list what took the most in a trace",
    .usages = USAGES("TRACE [OPTIONS]"),
    .description =
        "Lists the top methods, allocations, exceptions and lock waits, the GC pauses and "
        "the events that were lost. TRACE is a nettrace file, or `-` for standard input.",
    .examples = EXAMPLES({"List the five busiest methods",
                          "aotsym trace report trace.nettrace --profile cpu --top 5"}),
    .options = trace_report_options,
    .operands = {1, 1, "one trace"},
    .run = run_report,
};

const struct command trace_command = {
    .name = "aotsym trace",
    .summary = "profile a process, and convert or summarise traces",
    .usages = USAGES("COMMAND [ARGUMENTS]"),
    .description =
        "Records and reads the traces of NativeAOT and CoreCLR processes. NativeAOT gives "
        "the most when it is published with `AotSymTracing=true`. The exit code is 1 if "
        "a trace has no samples.",
    .examples = EXAMPLES({"Record a process", "aotsym trace collect -p 4711 --duration 10"},
                         {"See what it did", "aotsym trace report trace.nettrace"}),
    .page = "profiling.md",
    .subcommands = SUBCOMMANDS(&collect_command, &convert_command, &report_command),
};
