#include "cli/help/text.h"

#include <ctype.h>

#include "base/paragraph.h"
#include "cli/terminal.h"

enum { SUMMARY_COLUMN = 14 };

/* Prints the body under its heading, and empties it. */
static void print_section(FILE *stream, const char *heading, struct buffer *body)
{
    fputc('\n', stream);
    if (heading) {
        terminal_styled(stream, STYLE_BOLD, "%s:", heading);
        fputc('\n', stream);
    }
    fputs(buffer_cstring(body), stream);
    buffer_deinit(body);
}

/* Those that are too many for the line of their option. */
static void print_choices(const struct option_spec *const *options, FILE *stream)
{
    const char *const *printed = NULL;
    for (; *options; options++) {
        const struct choices *choices = &(*options)->choices;
        if (choices->count <= CHOICES_FEW || choices->first == printed)
            continue;
        struct buffer names = {0}, body = {0};
        for (size_t i = 0; i < choices->count; i++)
            buffer_printf(&names, "%s ", choices_name(choices, i));
        paragraph_add(&body, buffer_cstring(&names), 2, PARAGRAPH_TERMINAL_WIDTH);
        print_section(stream, (*options)->value, &body);
        buffer_deinit(&names);
        printed = choices->first;
    }
}

void help_print_text(const struct command *command, FILE *stream)
{
    struct buffer body = {0};
    fprintf(stream, "%c%s.\n", toupper(*command->summary), command->summary + 1);

    for (const char *const *usage = command->usages; *usage; usage++)
        buffer_printf(&body, "  %s %s\n", command->name, *usage);
    print_section(stream, "usage", &body);

    paragraph_add(&body, command->description, 0, PARAGRAPH_TERMINAL_WIDTH);
    print_section(stream, NULL, &body);

    if (command->subcommands) {
        for (const struct command *const *each = command->subcommands; *each; each++)
            paragraph_add_row(&body, command_word(*each), SUMMARY_COLUMN, (*each)->summary);
        print_section(stream, "commands", &body);
    }
    if (command->options) {
        options_write_table(command->options, &body);
        print_section(stream, "options", &body);
        print_choices(command->options, stream);
    }

    print_section(stream, "examples", &body);
    for (const struct usage_example *example = command->examples; example->line; example++) {
        terminal_styled(stream, STYLE_FAINT, "  # %s", example->purpose);
        fprintf(stream, "\n  %s\n", example->line);
    }
}
