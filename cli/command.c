#include "cli/command.h"

#include <stdarg.h>

#include "base/nearest.h"
#include "base/text.h"
#include "cli/terminal.h"

const char *command_word(const struct command *command)
{
    const char *space = strrchr(command->name, ' ');
    return space ? space + 1 : command->name;
}

const struct command *command_find(const struct command *parent, const char *word)
{
    for (const struct command *const *each = parent->subcommands; each && *each; each++)
        if (text_equal(command_word(*each), word))
            return *each;
    return NULL;
}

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
    if (text_ends_with(problem, "?"))
        terminal_line(stderr, "%s: %s", command->name, problem);
    else
        terminal_line(stderr, "%s: %s; see `%s --help`", command->name, problem, command->name);
    return EXIT_UNUSABLE;
}

/* Looks at every level, so that `aotsym collect` leads to `aotsym trace collect`. */
static void find_nearest(const struct command *parent, struct nearest *nearest,
                         const struct command **out)
{
    for (const struct command *const *each = parent->subcommands; each && *each; each++) {
        nearest_consider(nearest, command_word(*each));
        if (nearest->best == command_word(*each))
            *out = *each;
    }
    for (const struct command *const *each = parent->subcommands; each && *each; each++)
        find_nearest(*each, nearest, out);
}

int command_unknown(const struct command *parent, const char *word)
{
    struct nearest nearest = {word};
    const struct command *meant = NULL;
    find_nearest(parent, &nearest, &meant);
    if (meant)
        return command_misused(parent, "unknown command %s; did you mean `%s`?", word, meant->name);
    for (const struct option_spec *const *option = parent->options; option && *option; option++)
        nearest_consider(&nearest, (*option)->name);
    nearest_consider(&nearest, help_option.name);
    if (nearest.best)
        return command_misused(parent, "unknown command %s; did you mean --%s?", word,
                               nearest.best);
    return command_misused(parent, "unknown command %s", word);
}
