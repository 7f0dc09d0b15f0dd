#include "cli/commands.h"

#include <stdio.h>

#include "cli/debug/launch.h"
#include "cli/fix.h"
#include "cli/heap/heap.h"
#include "cli/help/completion.h"
#include "cli/help/help.h"
#include "cli/publish.h"
#include "cli/sourcelink/sourcelink.h"
#include "cli/stack/stack.h"
#include "cli/symbolize.h"
#include "cli/trace/trace.h"
#include "cli/verify.h"

static const struct option_spec version_option = {"version", NULL, "print the version"};

static int print_version(const struct arguments *arguments)
{
    (void)arguments;
    puts("aotsym " AOTSYM_VERSION);
    return EXIT_DONE;
}

const struct command aotsym_command = {
    .name = "aotsym",
    .summary = "make .NET NativeAOT programs debuggable and traceable on Linux",
    .usages = USAGES("COMMAND [ARGUMENTS]"),
    .description =
        "PROGRAM is a NativeAOT program or shared library, or its `.dbg` file. Results go "
        "to standard output, and messages to standard error.",
    .examples = EXAMPLES({"Check the symbols of a published program", "aotsym verify out/app"},
                         {"See what a running process is doing", "aotsym stack -p 4711"},
                         {"Read about one command", "aotsym trace collect --help"}),
    .options = OPTIONS(&version_option),
    .subcommands =
        SUBCOMMANDS(&publish_command, &fix_command, &verify_command, &gdb_command, &lldb_command,
                    &stack_command, &symbolize_command, &heap_command, &trace_command,
                    &sourcelink_command, &completion_command, &help_command),
    .run = print_version,
};

static const struct topic_row exit_codes[] = {
    {"0", "Done, or clean"},
    {"1", "Findings, or nothing usable in the input"},
    {"2", "Wrong usage, or input that cannot be read"},
    {0},
};

static const struct topic_row variables[] = {
    {"AOTSYM_GDB, AOTSYM_LLDB", "The debuggers to run"},
    {"AOTSYM_LLVM", "LLVM's shared library, for `verify --deep`; by default the newest one found"},
    {"AOTSYM_TOKENS", "`HOST=TOKEN` or `HOST=USER:PASSWORD` for each private source host or symbol "
                      "server, with commas between them"},
    {"DEBUGINFOD_URLS", "Servers to ask for symbols that are not on this machine"},
    {"NO_COLOR", "If it is not empty, nothing is coloured or bold"},
    {"SENTRY_RELEASE, SENTRY_ENVIRONMENT", "The defaults of `--release` and `--environment`"},
    {"SSL_CERT_FILE", "The certificates to trust, in place of the system's"},
    {"TERM", "If it is `dumb`, there is no colour and no progress line"},
    {"TMPDIR", "Where to look for a process's diagnostics socket"},
    {"XDG_CACHE_HOME", "Downloads are kept in its folder `aotsym`; by default `~/.cache`"},
    {"https_proxy, http_proxy, no_proxy", "As for curl"},
    {0},
};

const struct topic aotsym_topics[] = {
    {"Exit status", "Code", exit_codes},
    {"Environment", "Variable", variables},
    {0},
};
