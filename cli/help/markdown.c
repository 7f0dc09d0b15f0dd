#include "cli/help/markdown.h"

#include <ctype.h>
#include <stdio.h>

#include "base/paragraph.h"
#include "cli/commands.h"

static void print_cell(const char *text)
{
    for (; *text; text++)
        printf(*text == '|' ? "\\%c" : "%c", *text);
}

static void print_row(const char *term, const char *meaning)
{
    fputs("| `", stdout);
    print_cell(term);
    fputs("` | ", stdout);
    print_cell(meaning);
    puts(" |");
}

static void print_options(const struct option_spec *const *options)
{
    puts("\n| Option | Meaning |\n|---|---|");
    for (; *options; options++) {
        struct buffer label = {0}, help = {0};
        option_write_label(*options, &label);
        option_write_help(*options, &help);
        print_row(buffer_cstring(&label), buffer_cstring(&help));
        buffer_deinit(&label);
        buffer_deinit(&help);
    }
}

static void print_contents(const struct command *const *commands)
{
    puts("\n| Command | Does |\n|---|---|");
    for (; *commands; commands++) {
        printf("| [`%s`](#", command_word(*commands));
        for (const char *letter = (*commands)->name; *letter; letter++)
            putchar(*letter == ' ' ? '-' : *letter);
        printf(") | %s |\n", (*commands)->summary);
    }
}

static void print_command(const struct command *command, int depth)
{
    printf("\n%.*s %s\n\n```text\n", depth < 2 ? 2 : 3, "###", command->name);
    for (const char *const *usage = command->usages; *usage; usage++)
        printf("%s %s\n", command->name, *usage);

    struct buffer text = {0}, lines = {0};
    buffer_printf(&text, "%c%s. %s", toupper(*command->summary), command->summary + 1,
                  command->description);
    if (command->page)
        buffer_printf(&text, " See [%s](%s).", command->page, command->page);
    paragraph_add(&lines, buffer_cstring(&text), 0, PARAGRAPH_PAGE_WIDTH);
    printf("```\n\n%s", buffer_cstring(&lines));
    buffer_deinit(&text);
    buffer_deinit(&lines);

    if (command->subcommands)
        print_contents(command->subcommands);
    if (command->options)
        print_options(command->options);
    puts("\n```sh");
    for (const struct usage_example *example = command->examples; example->line; example++)
        printf("# %s\n%s\n", example->purpose, example->line);
    puts("```");

    for (const struct command *const *each = command->subcommands; each && *each; each++)
        print_command(*each, depth + 1);
}

void help_print_markdown(void)
{
    puts("# Commands\n\n"
         "This page is the output of `aotsym help --format markdown`. `man aotsym` and\n"
         "`aotsym COMMAND --help` say the same.");
    print_command(&aotsym_command, 0);
    for (const struct topic *topic = aotsym_topics; topic->title; topic++) {
        printf("\n## %s\n\n| %s | Meaning |\n|---|---|\n", topic->title, topic->term_heading);
        for (const struct topic_row *row = topic->rows; row->term; row++)
            print_row(row->term, row->meaning);
    }
}
