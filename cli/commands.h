/* commands.h: the tree of commands, and what holds for all of them. */
#pragma once

#include "cli/command.h"

extern const struct command aotsym_command;

/* Further tables for the manual page and the reference. Each list ends in a zeroed item. */
extern const struct topic {
    const char *title, *term_heading;
    const struct topic_row {
        const char *term, *meaning;
    } * rows;
} aotsym_topics[];
