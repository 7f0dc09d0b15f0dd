#include <stdio.h>

#include "base/text.h"
#include "cli/trace/verbs.h"

#define COMMON_HELP                                                                                \
    "  --program PROGRAM   the traced binary or its .dbg, for names and lines; by default it is\n" \
    "                      looked for where it ran, and by build id\n"                             \
    "  --plumbing          also show exception dispatch, stubs and the native runtime\n"

#define FORMAT_HELP                                                                                \
    "  --format F          nettrace, speedscope, folded, pprof, sentry or html; by default as "    \
    "the\n"                                                                                        \
    "                      output ends: .nettrace .speedscope.json .folded .pb.gz .envelope "      \
    ".html\n"

#define SENTRY_HELP                                                                                \
    "\n"                                                                                           \
    "for --format sentry:\n"                                                                       \
    "  --dsn DSN           send each chunk there\n"                                                \
    "  --chunk SECONDS     the length of a chunk, at most and by default 60\n"                     \
    "  --transaction NAME  make one transaction with a version 1 profile, of at most 30 seconds\n" \
    "  --release R, --environment E   by default $SENTRY_RELEASE and $SENTRY_ENVIRONMENT\n"        \
    "  --in-app PREFIX, --not-in-app PREFIX   of methods or assemblies; may be repeated\n"

static const struct {
    const char *name;
    enum verb verb;
    int (*run)(struct trace_options *options);
    struct command command;
} verbs[] = {
    {"collect",
     VERB_COLLECT,
     trace_collect,
     {"trace collect", NULL,
      "usage: aotsym trace collect [OPTIONS] (-p PID | -- COMMAND...)\n"
      "\n"
      "Records a .NET process until the duration is over, Ctrl-C is pressed or the process ends.\n"
      "A command that was started here is ended with the trace.\n"
      "\n"
      "  -p, --pid PID       attach to a running process\n"
      "  --duration SECONDS  how long to record\n"
      "  --profile LIST      of cpu, wall, alloc, exceptions and contention; by default cpu, and\n"
      "                      for Sentry wall\n"
      "  --rate HZ           samples a second; by default 250, and for Sentry 101\n"
      "  --provider NAME[:KEYWORDS[:LEVEL[:KEY=VALUE;...]]]   more events; may be repeated\n"
      "  --buffer MB         what the process may hold back before it drops events; by default 64\n"
      "  -o, --output FILE   by default trace.nettrace, or likewise; - is standard "
      "output\n" FORMAT_HELP COMMON_HELP SENTRY_HELP "\n"
      "examples:\n"
      "  aotsym trace collect -p 4242 --duration 10 -o flame.html\n"
      "  aotsym trace collect --profile cpu,alloc -- ./app --port 8080\n"}},
    {"convert",
     VERB_CONVERT,
     trace_read_file,
     {"trace convert", NULL,
      "usage: aotsym trace convert TRACE --format F [-o FILE] [OPTIONS]\n"
      "\n"
      "Converts a nettrace file, or - for standard input. The format nettrace writes it again,\n"
      "with the names that a stock NativeAOT runtime leaves out.\n"
      "\n"
      "  -o, --output FILE   by default standard output\n" FORMAT_HELP
      "  --profile LIST      of cpu, wall, alloc, exceptions and contention; by default all that\n"
      "                      the trace has and the format can hold\n" COMMON_HELP SENTRY_HELP "\n"
      "examples:\n"
      "  aotsym trace convert app.nettrace -o app.speedscope.json --program out/app\n"
      "  aotsym trace convert app.nettrace --format folded --profile alloc\n"}},
    {"report",
     VERB_REPORT,
     trace_read_file,
     {"trace report", NULL,
      "usage: aotsym trace report TRACE [OPTIONS]\n"
      "\n"
      "Lists the top methods, allocations, exceptions and lock waits of a nettrace file, or of -\n"
      "for standard input, with its GC pauses and the events that were lost.\n"
      "\n"
      "  --profile LIST      of cpu, wall, alloc, exceptions and contention; by default all\n"
      "  --top N             rows in each list; by default 10\n"
      "  --events            also count each type of event\n"
      "  --format F          text or json\n"
      "  -o, --output FILE   by default standard output\n" COMMON_HELP "\n"
      "example:\n"
      "  aotsym trace report trace.nettrace --profile alloc --top 5\n"}},
};

extern const struct command trace_command;

static int run(int argc, char **argv)
{
    if (argc > 1 && (text_equal(argv[1], "--help") || text_equal(argv[1], "-h")))
        return command_help(&trace_command);
    for (size_t i = 0; argc > 1 && i < COUNT_OF(verbs); i++) {
        if (!text_equal(argv[1], verbs[i].name))
            continue;
        struct trace_options options;
        int code =
            trace_options_read(&options, &verbs[i].command, verbs[i].verb, argc - 1, argv + 1);
        code = code < 0 ? verbs[i].run(&options) : code;
        trace_options_deinit(&options);
        return code;
    }
    return command_misused(&trace_command, "give collect, convert or report");
}

const struct command trace_command = {
    "trace",
    "profile a process, and convert or summarise traces",
    "usage: aotsym trace collect (-p PID | -- COMMAND...) [--duration SECONDS] [--format F] [-o "
    "FILE]\n"
    "       aotsym trace convert TRACE --format F [-o FILE] [--program PROGRAM]\n"
    "       aotsym trace report TRACE [--program PROGRAM]\n"
    "\n"
    "Records and reads the traces of NativeAOT and CoreCLR processes. F is nettrace, speedscope,\n"
    "folded, pprof, sentry or html. `aotsym trace collect --help` and the like tell more.\n",
    run,
};
