/* main.c: finds the command that the words name, reads its arguments, and runs it. */
#include <errno.h>
#include <signal.h>

#include "cli/commands.h"
#include "cli/help/text.h"
#include "cli/terminal.h"

static int run(const struct command *command, const struct arguments *arguments)
{
    size_t count = arguments->operand_count;
    if (arguments_have(arguments, &help_option)) {
        help_print_text(command, stdout);
        return EXIT_DONE;
    }
    if (command->subcommands && count)
        return command_unknown(command, arguments->operands[0]);
    if (command->subcommands && !arguments->options.count) {
        help_print_text(command, stderr);
        return EXIT_UNUSABLE;
    }
    if (command->operands.what &&
        (count < command->operands.least || count > command->operands.most))
        return command_misused(command, "give %s", command->operands.what);
    return command->run(arguments);
}

static int dispatch(const struct command *command, const char *const *words, size_t count)
{
    const struct command *subcommand = count ? command_find(command, words[0]) : NULL;
    if (subcommand)
        return dispatch(subcommand, words + 1, count - 1);

    struct arguments arguments;
    struct error err;
    enum option_order order = command->subcommands ? OPTIONS_FIRST : command->order;
    int code = arguments_parse(command->options, order, words, count, &arguments, &err)
                   ? run(command, &arguments)
                   : command_misused(command, "%s", err.text);
    arguments_deinit(&arguments);
    return code;
}

int main(int argc, char **argv)
{
    signal(SIGXFSZ, SIG_IGN); /* so that a file size limit is an error that we can report */
    int code =
        dispatch(&aotsym_command, (const char *const *)argv + 1, argc ? (size_t)argc - 1 : 0);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        terminal_line(stderr, "aotsym: standard output: %s", strerror(errno));
        return EXIT_UNUSABLE;
    }
    return code;
}
