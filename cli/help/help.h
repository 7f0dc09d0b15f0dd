/* help.h: `aotsym help`. */
#pragma once

#include "cli/command.h"

extern const struct command help_command;
