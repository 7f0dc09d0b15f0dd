/* command.h: what every subcommand has in common. */
#pragma once

#include "base/error.h"

enum exit_code {
    EXIT_DONE = 0,     /* done, or clean */
    EXIT_FINDINGS = 1, /* findings, or nothing usable in the input */
    EXIT_UNUSABLE = 2, /* wrong usage, or unreadable input */
};

struct command {
    const char *name;
    const char *summary; /* one line, for the list of commands */
    const char *help;    /* usage, options and examples */
    /* argv[0] is the command's name, so getopt_long works as it is. */
    int (*run)(int argc, char **argv);
};

/* Each prints to standard error and returns EXIT_UNUSABLE. */
int command_fail(const struct error *err);
int command_misused(const struct command *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* For getopt_long's '?' and ':', given an option string that starts with ':'. */
int command_bad_option(const struct command *command, int option, char **argv);

/* Prints the command's help and returns EXIT_DONE. */
int command_help(const struct command *command);
