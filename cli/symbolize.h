/* symbolize.h: `aotsym symbolize`. */
#pragma once

#include "cli/command.h"

extern const struct command symbolize_command;
