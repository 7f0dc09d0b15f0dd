/* sourcelink.h: the subcommands of `aotsym sourcelink`, and what they share. */
#pragma once

#include "cli/command.h"
#include "sourcelink/symbols.h"

extern const struct command sourcelink_command;
extern const struct command sourcelink_show_command, sourcelink_inject_command,
    sourcelink_fetch_command, sourcelink_check_command, sourcelink_symbols_command;

#define SOURCELINK_TIMEOUT_OPTION(help)                                                            \
    {                                                                                              \
        "timeout", "SECONDS", help, .number = { "a whole number of seconds", 1, 24 * 60 * 60 }     \
    }

/* Reads a file's sources. Returns EXIT_DONE, or else says why not and returns the exit code; that
 * is so for a file without Source Link too. Release both either way. */
int sourcelink_read(const char *path, struct symbols *symbols, struct sources *sources);

/* The absolute path of a folder, which is made if need be. */
bool sourcelink_make_folder(const char *path, struct arena *arena, const char **out,
                            struct error *err);
