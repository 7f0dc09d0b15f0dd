#include "cli/help/help.h"

#include "cli/commands.h"
#include "cli/help/manual_page.h"
#include "cli/help/markdown.h"
#include "cli/help/text.h"

enum { FORMAT_TEXT, FORMAT_MAN, FORMAT_MARKDOWN };

static const struct option_spec format_option = {"format", "FORMAT",
                                                 "the last two give the whole reference",
                                                 .choices = CHOICES("text", "man", "markdown")};

static int run(const struct arguments *arguments)
{
    size_t format = arguments_choice(arguments, &format_option);
    if (format != FORMAT_TEXT && arguments->operand_count)
        return command_misused(&help_command, "give either a command or that format");

    const struct command *command = &aotsym_command;
    for (char **word = arguments->operands; *word; word++) {
        const struct command *subcommand = command_find(command, *word);
        if (!subcommand)
            return command_unknown(command, *word);
        command = subcommand;
    }
    if (format == FORMAT_MAN)
        help_print_manual_page();
    else if (format == FORMAT_MARKDOWN)
        help_print_markdown();
    else
        help_print_text(command, stdout);
    return EXIT_DONE;
}

const struct command help_command = {
    .name = "aotsym help",
    .summary = "explain a command, or print the manual page",
    .usages = USAGES("[COMMAND...]", "--format FORMAT"),
    .description = "`aotsym help COMMAND` is the same as `aotsym COMMAND --help`.",
    .examples = EXAMPLES(
        {"Read about a subcommand", "aotsym help sourcelink fetch"},
        {"Read the manual page where it is not installed", "aotsym help --format man | man -l -"}),
    .options = OPTIONS(&format_option),
    .run = run,
};
