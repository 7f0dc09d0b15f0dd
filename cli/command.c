#include "cli/command.h"

#include <getopt.h>
#include <stdarg.h>

#include "cli/terminal.h"

int command_fail(const struct error *err)
{
    terminal_line(stderr, "aotsym: %s", err->text);
    return EXIT_UNUSABLE;
}

int command_misused(const struct command *command, const char *format, ...)
{
    char problem[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(problem, sizeof problem, format, args);
    va_end(args);
    terminal_line(stderr, "aotsym %s: %s; see `aotsym %s --help`", command->name, problem,
                  command->name);
    return EXIT_UNUSABLE;
}

int command_bad_option(const struct command *command, int option, char **argv)
{
    if (option == ':')
        return command_misused(command, "%s needs a value", argv[optind - 1]);
    if (optopt > 0 && optopt < 128)
        return command_misused(command, "unknown option -%c", optopt);
    return command_misused(command, "unknown option %s", argv[optind - 1]);
}

int command_help(const struct command *command)
{
    fputs(command->help, stdout);
    return EXIT_DONE;
}
