#include "cli/help/candidates.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/printable.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/help/help.h"

/* The word is `kept` bytes that stay, such as "--profile=cpu,", and then the start of a name. */
struct partial {
    const char *word;
    size_t kept;
};

static void offer(struct partial partial, const char *name, const char *meaning)
{
    if (text_after(name, partial.word + partial.kept))
        printf("%.*s%s\t%s\n", (int)partial.kept, partial.word, name, meaning);
}

static void offer_choices(struct partial partial, const struct choices *choices)
{
    for (size_t i = 0; i < choices->count; i++)
        offer(partial, choices_name(choices, i), "");
}

/* Those whose program we may see, which leaves out the kernel's and other users'. */
static void offer_processes(struct partial partial)
{
    DIR *folder = opendir("/proc");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        char link[NAME_MAX + 8], path[PATH_MAX] = {0}, name[64];
        snprintf(link, sizeof link, "%s/exe", entry->d_name);
        long pid = strtol(entry->d_name, NULL, 10);
        if (pid && pid != getpid() && readlinkat(dirfd(folder), link, path, sizeof path - 1) > 0) {
            printable_copy(name, sizeof name, path_file_name(path));
            offer(partial, entry->d_name, name);
        }
    }
    if (folder)
        closedir(folder);
}

/* The name of an option's value says what it is. */
static void complete_value(const struct option_spec *option, struct partial partial)
{
    const char *value = option->value, *comma = strrchr(partial.word, ',');
    bool is_file =
        text_equal(value, "FILE") || text_equal(value, "PROGRAM") || text_equal(value, "JSON");
    puts(is_file ? "files" : text_equal(value, "DIR") ? "folders" : "words");
    if (option->is_list && comma)
        partial.kept = (size_t)(comma + 1 - partial.word);
    offer_choices(partial, &option->choices);
    if (option->takes_all)
        offer(partial, "all", "");
    if (text_equal(value, "PID"))
        offer_processes(partial);
}

static void offer_option(const char *word, const struct option_spec *option)
{
    char name[64];
    snprintf(name, sizeof name, "--%s", option->name);
    struct buffer help = {0};
    option_write_help(option, &help);
    offer((struct partial){word}, name, buffer_cstring(&help));
    buffer_deinit(&help);
}

static void complete_option(const struct command *command, const char *word)
{
    const struct option_spec *named = options_find(command->options, word);
    const char *equals = strchr(word, '=');
    if (named && named->value && equals) {
        complete_value(named, (struct partial){word, (size_t)(equals + 1 - word)});
        return;
    }
    puts("words");
    for (const struct option_spec *const *option = command->options; option && *option; option++)
        offer_option(word, *option);
    offer_option(word, &help_option);
}

static void complete_operand(const struct command *command, const char *word)
{
    puts(command->subcommands || command->operands.choices.count ? "words" : "files");
    for (const struct command *const *each = command->subcommands; each && *each; each++)
        offer((struct partial){word}, command_word(*each), (*each)->summary);
    offer_choices((struct partial){word}, &command->operands.choices);
}

static const struct command *descend(char *const **word, char *const *last)
{
    const struct command *command = &aotsym_command;
    for (; *word < last && command_find(command, **word); ++*word)
        command = command_find(command, **word);
    return command;
}

void candidates_print(char *const *words, size_t count)
{
    char *const *word = words, *const *last = words + count - 1;
    const struct command *command = descend(&word, last);
    const struct command *subject = command == &help_command ? descend(&word, last) : command;

    bool takes_options = command->order != OPTIONS_FOREIGN;
    for (; takes_options && word < last; word++) {
        const struct option_spec *option = options_find(command->options, *word);
        bool is_bare = option && ((*word)[1] == '-' ? !strchr(*word, '=') : !(*word)[2]);
        if (is_bare && option->value && ++word == last) {
            complete_value(option, (struct partial){*last});
            return;
        }
        if (!option)
            takes_options = command->order == OPTIONS_ANYWHERE && !text_equal(*word, "--");
    }
    if (takes_options && **last == '-')
        complete_option(command, *last);
    else
        complete_operand(subject, *last);
}
