/* command.h: what describes a command. Dispatch, the reading of its arguments, its help, the
 * manual page, docs/commands.md and shell completion all come from this one description. */
#pragma once

#include "base/options.h"

enum exit_code {
    EXIT_DONE = 0,     /* done, or clean */
    EXIT_FINDINGS = 1, /* findings, or nothing usable in the input */
    EXIT_UNUSABLE = 2, /* wrong usage, or unreadable input */
};

struct usage_example {
    const char *purpose, *line;
};

/* Each list ends in a zeroed item. */
#define USAGES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define EXAMPLES(...) ((const struct usage_example[]){__VA_ARGS__, {0}})
#define SUBCOMMANDS(...) ((const struct command *const[]){__VA_ARGS__, NULL})

/* Texts may have `code` in backticks. The tests run the examples. */
struct command {
    const char *name;          /* as it is typed: "aotsym trace collect" */
    const char *summary;       /* one line, for the list of commands */
    const char *const *usages; /* what may follow the name */
    const char *description;
    const struct usage_example *examples;
    const char *page; /* of docs/, which tells more; or NULL */

    const struct option_spec *const *options; /* or NULL */
    enum option_order order;
    struct {
        size_t least, most;
        const char *what;       /* "one program"; without it, any number will do */
        struct choices choices; /* for completion, if they are not files */
    } operands;

    /* With subcommands, `run` serves only the command's own options. */
    const struct command *const *subcommands;
    int (*run)(const struct arguments *arguments);
};

/* The last word of its name. */
const char *command_word(const struct command *command);
/* The subcommand with that word, or NULL. */
const struct command *command_find(const struct command *parent, const char *word);

/* Each prints to standard error and returns EXIT_UNUSABLE. */
int command_fail(const struct error *err);
int command_misused(const struct command *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* For a word that is none of the subcommands. */
int command_unknown(const struct command *parent, const char *word);
