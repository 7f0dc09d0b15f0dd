/* stack.h: `aotsym stack`. */
#pragma once

#include "cli/command.h"

extern const struct command stack_command;
