#include "cli/help/manual_page.h"

#include <ctype.h>
#include <stdio.h>

#include "cli/commands.h"

/* Escapes what roff would take for a request or set as typography, and makes `code` bold. */
static void print_line(const char *text)
{
    bool is_code = false;
    fputs("\\&", stdout);
    for (; *text; text++) {
        if (*text == '`')
            fputs((is_code = !is_code) ? "\\fB" : "\\fR", stdout);
        else if (*text == '\n')
            fputs(text[1] == '\n' ? "\n.PP" : "\n\\&", stdout);
        else if (*text == '-')
            fputs("\\-", stdout);
        else if (*text == '\\')
            fputs("\\e", stdout);
        else if (*text == '\'')
            fputs("\\(aq", stdout);
        else if (*text == '~')
            fputs("\\(ti", stdout);
        else
            putchar(*text);
    }
    putchar('\n');
}

static void print_entry(const char *term, const char *meaning)
{
    puts(".TP\n.B");
    print_line(term);
    print_line(meaning);
}

static void print_usages(const struct command *command)
{
    for (const char *const *usage = command->usages; *usage; usage++) {
        printf(".B %s\n", command->name);
        print_line(*usage);
        puts(".br");
    }
}

static void print_details(const struct command *command)
{
    puts(".PP");
    print_line(command->description);
    for (const struct option_spec *const *option = command->options; option && *option; option++) {
        struct buffer label = {0}, help = {0};
        option_write_label(*option, &label);
        option_write_help(*option, &help);
        print_entry(buffer_cstring(&label), buffer_cstring(&help));
        buffer_deinit(&label);
        buffer_deinit(&help);
    }
    for (const struct usage_example *example = command->examples; example->line; example++) {
        printf(".PP\n%s:\n.RS 4\n.EX\n", example->purpose);
        print_line(example->line);
        puts(".EE\n.RE");
    }
}

static void print_subcommands(const struct command *parent)
{
    for (const struct command *const *each = parent->subcommands; each && *each; each++) {
        const struct command *command = *each;
        printf(".SS %s\n%c", command->name, toupper(*command->summary));
        printf("%s.\n.PP\n", command->summary + 1);
        print_usages(command);
        print_details(command);
        print_subcommands(command);
    }
}

void help_print_manual_page(void)
{
    printf(".TH AOTSYM 1 \"\" \"aotsym " AOTSYM_VERSION "\"\n.nh\n.ad l\n"
           ".SH NAME\naotsym \\- %s\n.SH SYNOPSIS\n",
           aotsym_command.summary);
    print_usages(&aotsym_command);
    puts(".SH DESCRIPTION");
    print_details(&aotsym_command);
    puts(".SH COMMANDS");
    print_subcommands(&aotsym_command);
    for (const struct topic *topic = aotsym_topics; topic->title; topic++) {
        fputs(".SH ", stdout);
        for (const char *letter = topic->title; *letter; letter++)
            putchar(toupper(*letter));
        putchar('\n');
        for (const struct topic_row *row = topic->rows; row->term; row++)
            print_entry(row->term, row->meaning);
    }
    puts(".SH SEE ALSO\n.BR gdb (1),\n.BR lldb (1),\n.BR debuginfod (8),\n.BR core (5)");
}
