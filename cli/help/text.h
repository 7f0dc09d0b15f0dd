/* text.h: the help of one command, for a terminal. */
#pragma once

#include <stdio.h>

#include "cli/command.h"

void help_print_text(const struct command *command, FILE *stream);
