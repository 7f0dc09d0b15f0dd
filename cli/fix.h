/* fix.h: `aotsym fix`. */
#pragma once

#include "cli/command.h"

extern const struct command fix_command;
