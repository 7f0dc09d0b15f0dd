/* verify.h: `aotsym verify`. */
#pragma once

#include "cli/command.h"

extern const struct command verify_command;
