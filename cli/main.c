/* main.c: picks the subcommand. */
#include <errno.h>
#include <signal.h>

#include "base/memory.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/fix.h"
#include "cli/publish.h"
#include "cli/terminal.h"
#include "cli/verify.h"

extern const struct command sourcelink_command, stack_command, symbolize_command, gdb_command,
    lldb_command, trace_command, heap_command;

static const struct command *const commands[] = {
    &publish_command, &fix_command,       &verify_command, &sourcelink_command, &gdb_command,
    &lldb_command,    &symbolize_command, &stack_command,  &trace_command,      &heap_command,
};

static void print_usage(FILE *stream)
{
    fputs("aotsym makes .NET NativeAOT programs debuggable on Linux.\n\n"
          "usage: aotsym COMMAND [ARGUMENTS]\n\n",
          stream);
    for (const struct command *const *command = commands; command < commands + COUNT_OF(commands);
         command++)
        fprintf(stream, "  %-10s %s\n", (*command)->name, (*command)->summary);
    fputs("\n`aotsym COMMAND --help` tells more, and `aotsym --version` prints the version.\n",
          stream);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_UNUSABLE;
    }
    if (text_equal(argv[1], "--help") || text_equal(argv[1], "-h")) {
        print_usage(stdout);
        return EXIT_DONE;
    }
    if (text_equal(argv[1], "--version")) {
        puts("aotsym " AOTSYM_VERSION);
        return EXIT_DONE;
    }
    for (const struct command *const *command = commands; command < commands + COUNT_OF(commands);
         command++)
        if (text_equal(argv[1], (*command)->name))
            return (*command)->run(argc - 1, argv + 1);
    terminal_line(stderr, "aotsym: unknown command %s; see `aotsym --help`", argv[1]);
    return EXIT_UNUSABLE;
}

int main(int argc, char **argv)
{
    signal(SIGXFSZ, SIG_IGN); /* so that a file size limit is an error that we can report */
    int code = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        terminal_line(stderr, "aotsym: standard output: %s", strerror(errno));
        return EXIT_UNUSABLE;
    }
    return code;
}
